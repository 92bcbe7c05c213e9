// With its optimisations on, ONNX Runtime turns an Add of rank 3 and the LayerNormalization after it into a kernel that
// knows only the last axis and weights that are vectors. It looks at neither, and then fails or is silently wrong.
#pragma once

#include "core/model/graph/model.h"

namespace fuselens::patterns {

/// Whether the optimiser may find `x` to be such a sum, once it has removed what does nothing. `readers` are the nodes
/// that the norm stands for.
bool mayJoinItsNorm(const Model& model, ValueId x, const std::vector<NodeId>& readers);
/// Whether weights have one element for each of the last axis of `x`, perhaps under axes of 1.
bool areOneRow(const Facts& weights, const Facts& x);
/// Whether the node that gives `value` is all that keeps the optimiser from spoiling a LayerNormalization.
bool shieldsNorm(const Model& model, ValueId value);

} // namespace fuselens::patterns
