// These functions find changed weights that random inputs would probably miss, such as one row of an embedding table.
#pragma once

#include "core/compare/diff/difference.h"

namespace fuselens {

/// Whether two numeric tensors have the same shape and differ in some element by more than rounding.
bool differBeyondRounding(const Tensor& a, const Tensor& b);

/// A weight of both models in which only a few rows have changed. No valid rewrite does that.
struct ChangedRows {
    /// The weight in the second model.
    ValueId weight;
    Integers rows;
};

/// Scaling a whole weight by one factor does not count as a change.
std::vector<ChangedRows> changedRowsOf(const Model& first, const Model& second, const Difference& difference,
                                       const Progress& progress);

} // namespace fuselens
