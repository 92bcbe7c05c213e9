// Computes a constant by running its node in ONNX Runtime, for constant folding.
#pragma once

#include "core/model/graph/model.h"

namespace fuselens {

/// The value's node must have no bodies and read only constants. Null if the run fails, or if its result is empty or
/// contradicts the inferred type or shape.
TensorPtr constantFromRuntime(const Model& model, ValueId value);

} // namespace fuselens
