#pragma once

#include "core/run/samples/sizes.h"

#include <unordered_map>

namespace fuselens {

/// What the open sizes of a model's values come to for one set of input sizes. So a part of the model can run alone,
/// at sizes that the model can give it.
class ConcreteSizes {
public:
    /// Knows no size.
    ConcreteSizes() = default;
    ConcreteSizes(const Model& model, const Sizes& sizes);

    /// Small distinct sizes, sizes of 1, and an empty cache, as far as inference finds nothing against them.
    static std::vector<ConcreteSizes> plausibleFor(const Model& model, const Sizes& fixed = {});

    /// `guess` gives the symbols that are not known, by their id.
    std::int64_t of(const Dim& dim, const std::function<std::int64_t(std::uint64_t)>& guess) const;
    /// Whether the graph runs at these sizes. Nothing if that depends on data.
    std::optional<bool> runs(const Model& model, GraphId graph) const;

private:
    void learn(const std::optional<Shape>& open, const std::optional<Shape>& fixed);

    /// By the hash of a Dim, and by the id of a symbol.
    std::unordered_map<std::uint64_t, std::int64_t> dims_;
    std::unordered_map<std::uint64_t, std::int64_t> symbols_;
    /// For each branch whose condition is known, whether it is taken.
    std::unordered_map<GraphId, bool> isTaken_;
    bool isPlausible_ = true;
};

/// Whether a body runs when its node does. Nothing unless it is a branch whose condition is known.
std::optional<bool> isTaken(const Model& model, GraphId body);

} // namespace fuselens
