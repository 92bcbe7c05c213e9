#pragma once

#include "core/graph/model.h"

namespace fuselens {

/// What ONNX's full checker finds wrong with the model as it would be exported, or "". Weights are not read.
std::string checkerComplaint(const Model& model);

} // namespace fuselens
