// Turns a Model back into an ONNX message. Whatever the file held that we do not interpret is kept.
#pragma once

#include "core/model/graph/model.h"
#include "core/model/proto/protos.h"

namespace fuselens {

/// The model as a message at the opset that its nodes need, with large tensors still marked as on disk.
/// `adjust` may change each node as it is written. Throws Error if the opset cannot be raised.
onnx::ModelProto modelProto(const Model& model, const std::function<void(NodeId, onnx::NodeProto&)>& adjust = {});

/// The storages that the on-disk tensors of `modelProto` refer to: the model's files, then weights that fusions
/// compute.
Storages storagesOf(const Model& model);

/// A Constant node that gives `tensor` under its name.
onnx::NodeProto constantNode(const onnx::TensorProto& tensor);

} // namespace fuselens
