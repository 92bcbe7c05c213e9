#pragma once

#include "core/model/proto/protos.h"

namespace fuselens {

/// The standard's body for a node that is written as `call` at `opset`, if it has one. `call` gets the defaults of the
/// attributes that it lacks, since the body may refer to them.
std::optional<onnx::FunctionProto> standardDefinitionOf(const Node& node, const std::vector<const Facts*>& inputs,
                                                        onnx::NodeProto& call, int opset);

} // namespace fuselens
