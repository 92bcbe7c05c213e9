#pragma once

#include "core/compare/diff/difference.h"

namespace fuselens {

/// Whether two tensors of numbers have one shape, and an element that rounding does not explain.
bool differBeyondRounding(const Tensor& a, const Tensor& b);

/// A weight that both models have, in which a few rows do not go with the rest. No rewrite does that.
struct ChangedRows {
    /// The weight in the second model.
    ValueId weight;
    Integers rows;
};

/// A factor on all of a weight does not count.
std::vector<ChangedRows> changedRowsOf(const Model& first, const Model& second, const Difference& difference,
                                       const Progress& progress);

} // namespace fuselens
