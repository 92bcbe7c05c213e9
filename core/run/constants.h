#pragma once

#include "core/model/graph/model.h"

namespace fuselens {

/// What ONNX Runtime makes of a value whose node has no bodies and reads only constants. Null if it fails, or
/// contradicts what is known of the value.
TensorPtr constantFromRuntime(const Model& model, ValueId value);

} // namespace fuselens
