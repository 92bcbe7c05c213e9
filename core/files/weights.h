// Which tensors may lie in a data file beside their model.
#pragma once

#include "core/model/proto/protos.h"

namespace fuselens {

/// The large initializers and Constant values that no shape inference reads. Neither onnx nor ONNX Runtime looks into
/// a data file for the others.
std::vector<onnx::TensorProto*> weightsOf(onnx::ModelProto& model);

} // namespace fuselens
