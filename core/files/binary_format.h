#pragma once

#include "core/files/to_proto.h"
#include "core/files/write.h"

namespace fuselens {

/// Streams the weights across.
void writeBinary(onnx::ModelProto proto, const Model& model, const ExportOptions& options, ExportReport& report);

/// The large initializers and Constant values that no shape inference reads. Neither onnx nor ONNX Runtime looks into
/// a data file for the others.
std::vector<onnx::TensorProto*> weightsOf(onnx::ModelProto& model);

} // namespace fuselens
