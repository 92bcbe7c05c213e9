#pragma once

#include "tests/support/models.h"

#include <onnx/onnx_pb.h>

namespace fuselens::tests {

onnx::ModelProto protoOf(const Path& path);
/// What differs between a file and its export with nothing applied.
QString lossInExport(const Path& path);
/// A model whose one weight, "w", is large enough to be left on disk.
onnx::ModelProto withLargeWeight();
/// Writes that model, with its weight in `location`.
Path withExternalWeight(const std::string& location);
double lastWeightOf(const Model& model);

} // namespace fuselens::tests
