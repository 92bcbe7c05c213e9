#pragma once

#include "core/compare/compare_models.h"

namespace fuselens {

/// The first value of the second model's main graph that the first names alike and computes otherwise from `feed`.
/// None if there is none. `coarsest` is the coarsest type on the way.
ValueId findDivergence(const Model& first, const Model& second, const Feed& feed, ElementType coarsest,
                       const ComparisonOptions& options);

} // namespace fuselens
