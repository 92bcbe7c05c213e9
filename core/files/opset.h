#pragma once

#include "core/model/graph/model.h"

#include <unordered_map>

namespace onnx {
class GraphProto;
} // namespace onnx

namespace fuselens {

/// How a model's nodes are written at a higher opset.
class OpsetRaise {
public:
    OpsetRaise(const Model& model, int opset);
    /// Of just these nodes.
    OpsetRaise(const Model& model, int opset, const std::vector<NodeId>& nodes);

    /// The `obstacle` alone, which is quick to give again for another revision.
    static std::string obstacleFor(const Model& model, int opset);

    /// Why the model cannot be raised, or "".
    const std::string& obstacle() const { return obstacle_; }
    /// The nodes that stand for `node`, reading "in0", "in1"… and giving "out0", "out1"…. Null if it stays as it is.
    const onnx::GraphProto* replacement(NodeId node) const;

private:
    /// An old Softmax over several axes runs flattened and is reshaped back. A view that follows can do that itself.
    void mergeReshapesAfterSoftmax(const Model& model, const std::vector<NodeId>& nodes);

    std::string obstacle_;
    std::unordered_map<NodeId, std::shared_ptr<const onnx::GraphProto>> replacements_;
};

/// The lowest IR version that a model of this opset may have.
int irVersionFor(int opset);

} // namespace fuselens
