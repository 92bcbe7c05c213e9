// Two models can be compared only if they draw the same random numbers, in every run.
#pragma once

#include "core/model/graph/model.h"
#include "core/model/proto/protos.h"

namespace fuselens {

/// Gives a random operator a seed unless it has one. It then draws the same numbers after each load.
void seed(const Model& model, onnx::NodeProto& node);

/// A body for `call` that runs it, and gives fixed numbers of the same distribution in place of its result. That spares
/// loading the model for each run. Nothing unless it is one of the four Random operators.
std::optional<onnx::FunctionProto> repeatableDefinitionOf(const Model& model, const Node& node,
                                                          const onnx::NodeProto& call, int opset);

} // namespace fuselens
