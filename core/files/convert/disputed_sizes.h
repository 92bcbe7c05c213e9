// For some input sizes, ONNX's shape inference and ONNX Runtime's kernel disagree on the output size of a pooling with
// ceil_mode, or of a Resize by scales. That is harmless while the axis is dynamic. Once its size is fixed, the
// runtime's optimiser trusts the inferred size, and the model computes something else.
#pragma once

#include "core/model/graph/model.h"

namespace fuselens {

/// Rewrites each such node whose input sizes have been fixed since `before`, so that inference agrees with the kernel.
void settleDisputedSizes(Model& model, const Model& before);

} // namespace fuselens
