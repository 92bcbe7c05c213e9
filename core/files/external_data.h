#pragma once

#include "core/model/proto/protos.h"

namespace fuselens {

/// Opens the files that the model's external tensors name, adds them to `source`, and marks those tensors as on disk.
/// A file that is missing or lies outside the model's folder is added with its problem, so the model still opens.
void openExternalData(onnx::ModelProto& model, Source& source);

} // namespace fuselens
