// Says which inputs of a node hold rows that it treats one by one. These are the functions for `Operator::rowInputs`.
#pragma once

#include "core/model/operators/shape_rules.h"

#include <algorithm>
#include <ranges>

namespace fuselens::rows {

using shapes::Call;

/// Whether the node's `axis`, or else the usual one, is the last of its first input.
inline bool worksAlongLastAxis(const Call& call, std::int64_t usual) {
    const std::int64_t axis = call.node.integer("axis", usual);
    return axis == -1 || axis + 1 == call.in(0).rank();
}

/// Whether each input from `first` on is omitted, a number or a vector, and so the same for all rows.
inline bool areVectors(const Call& call, std::size_t first) {
    return std::ranges::all_of(call.inputs | std::views::drop(first),
                               [](const Facts* input) { return !input || input->rank().value_or(2) < 2; });
}

/// For an operator whose other inputs never vary with the row.
template <std::size_t count>
std::size_t first(const Call& /*call*/) {
    return count;
}

inline std::size_t ofNorm(const Call& call) {
    return worksAlongLastAxis(call, -1) && areVectors(call, 1) ? 1 : 0;
}

/// For rows times one matrix, perhaps with a bias.
inline std::size_t ofProduct(const Call& call) {
    return call.in(1).rank() == 2 && call.node.integer("transA", 0) == 0 && areVectors(call, 2) ? 1 : 0;
}

/// A vector of zero points for the first operand would have one for each row.
inline std::size_t ofIntegerProduct(const Call& call) {
    return !call.has(2) || call.in(2).sizes().and_then(elementCount) == 1 ? ofProduct(call) : 0;
}

inline std::size_t ofSlice(const Call& call) {
    const auto cuts = cutsOfSlice(call.node, call.inputs);
    return cuts && cuts->size() == 1 && cuts->contains(call.in(0).shape->size() - 1) ? 1 : 0;
}

} // namespace fuselens::rows
