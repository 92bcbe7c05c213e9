#pragma once

#include "core/graph/model.h"

#include <unordered_map>

namespace fuselens {

/// What inference computes on small constants. Chains of it are the sites of `constant-fold`, which recipes name.
enum class Reckoning {
    ShapeArithmetic,
    /// Also comparisons, rounding and the like, for those who want the most sizes and match nothing.
    Everything,
};

/// Works out the facts of every result from those of the inputs and constants. `declared` holds what the file claims
/// of results. It may be stale, so types are taken only where nothing else is known, and ranks only for operators that
/// we do not know.
void inferFacts(Model& model, const std::unordered_map<ValueId, Facts>& declared,
                Reckoning reckoning = Reckoning::ShapeArithmetic);

/// The facts of the outputs of a node without bodies. An omitted input is null.
std::vector<Facts> inferNode(const Node& node, std::vector<const Facts*> inputs, std::size_t outputCount);

/// The elements that are taken along one axis.
struct Stride {
    std::int64_t first = 0;
    std::int64_t count = 0;
    std::int64_t step = 1;

    bool operator==(const Stride&) const = default;
};

/// What a Slice takes, by axis. Nothing unless its bounds and the sizes of those axes are numbers.
std::optional<std::map<std::size_t, Stride>> stridesOfSlice(const Node& node, std::vector<const Facts*> inputs);

/// The axes of a Reduce, Squeeze or Unsqueeze, from the attribute or from `axesInput`, which is null if omitted.
/// Empty if there are none, and nothing if they are known only at run time.
std::optional<Integers> axesOf(const Node& node, const Facts* axesInput);

} // namespace fuselens
