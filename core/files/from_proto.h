#pragma once

#include "core/model/graph/model.h"
#include "core/model/proto/protos.h"

namespace fuselens {

/// Builds the first revision and infers its facts. Fills in the rest of `source`, whose files must be open.
Model modelFromProto(onnx::ModelProto proto, const std::shared_ptr<Source>& source,
                     std::shared_ptr<const Operators> operators);

} // namespace fuselens
