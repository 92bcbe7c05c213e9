// What an operator without a CPU kernel computes, in operators that have one.
#pragma once

#include "core/model/graph/model.h"
#include "core/model/proto/protos.h"

namespace fuselens {

/// Whether its operator has no CPU kernel, and a definition to run instead.
bool runsAsDefinition(const Model& model, const Node& node);

/// The body of such a node, valid at any opset that can hold the node. Its attributes are part of it.
onnx::FunctionProto definitionOf(const Model& model, Node node);

} // namespace fuselens
