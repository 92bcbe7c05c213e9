// For some sizes of their input, a pooling with ceil_mode and a Resize by scales give one size by ONNX's inference and
// another in ONNX Runtime's kernel. While the input's size is open, that does no harm. Once it is a number, the
// runtime's optimiser works with the inferred size, and the model computes something else.
#pragma once

#include "core/model/graph/model.h"

namespace fuselens {

/// Rewrites each such node whose input has fixed sizes that it lacked `before`, so that both give the kernel's size.
void settleDisputedSizes(Model& model, const Model& before);

} // namespace fuselens
