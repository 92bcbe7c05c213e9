// Writes a binary .onnx file, and decides which tensors may go into an external data file beside it.
#pragma once

#include "core/files/to_proto.h"
#include "core/files/write.h"

namespace fuselens {

/// Writes `proto`, which was made from `model`, to `report.path`, and sets the report's `dataPath` and `bytes`. Weights
/// are streamed from their files, so they are never all in memory.
void writeBinary(onnx::ModelProto proto, const Model& model, const ExportOptions& options, ExportReport& report);

/// The tensors that may be external: large initializers and Constant values that no shape inference reads. Neither onnx
/// nor ONNX Runtime looks into a data file for the others.
std::vector<onnx::TensorProto*> weightsOf(onnx::ModelProto& model);

} // namespace fuselens
