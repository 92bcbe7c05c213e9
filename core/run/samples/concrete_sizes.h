// Evaluates the symbolic sizes inside a model for one choice of input sizes. A subgraph can then be run alone, at sizes
// that the whole model could really give it.
#pragma once

#include "core/run/samples/sizes.h"

#include <unordered_map>

namespace fuselens {

class ConcreteSizes {
public:
    ConcreteSizes() = default;
    ConcreteSizes(const Model& model, const Sizes& sizes);

    /// Up to three choices that inference does not rule out: small distinct sizes, sizes of 1, and an empty cache.
    static std::vector<ConcreteSizes> plausibleFor(const Model& model, const Sizes& fixed = {});

    /// Evaluates `dim`. `guess` is called with the id of each symbol whose size is unknown.
    std::int64_t of(const Dim& dim, const std::function<std::int64_t(std::uint64_t)>& guess) const;
    /// Whether the graph runs at these sizes. Nothing if that depends on data.
    std::optional<bool> runs(const Model& model, GraphId graph) const;

private:
    void learn(const std::optional<Shape>& open, const std::optional<Shape>& fixed);

    /// The known sizes, by the hash of a Dim and by the id of a symbol.
    std::unordered_map<std::uint64_t, std::int64_t> dims_;
    std::unordered_map<std::uint64_t, std::int64_t> symbols_;
    /// For each branch whose condition is known, whether it is taken.
    std::unordered_map<GraphId, bool> isTaken_;
    bool isPlausible_ = true;
};

/// Whether a body runs when its node does. Nothing unless it is a branch whose condition is known.
std::optional<bool> isTaken(const Model& model, GraphId body);

} // namespace fuselens
