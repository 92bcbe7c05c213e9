// Builds a Model from a parsed ONNX message.
#pragma once

#include "core/model/graph/model.h"
#include "core/model/proto/protos.h"

namespace fuselens {

/// Also infers types and shapes, and fills in the rest of `source`, whose files must already be open.
Model modelFromProto(onnx::ModelProto proto, const std::shared_ptr<Source>& source,
                     std::shared_ptr<const Operators> operators);

} // namespace fuselens
