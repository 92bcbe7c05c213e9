// Works out how a model's nodes must be written at a higher opset. The model itself is not changed.
#pragma once

#include "core/model/graph/model.h"

#include <unordered_map>

namespace onnx {
class GraphProto;
} // namespace onnx

namespace fuselens {

class OpsetRaise {
public:
    OpsetRaise(const Model& model, int opset);
    OpsetRaise(const Model& model, int opset, const std::vector<NodeId>& nodes);

    /// Computes only the `obstacle`. A success is cached for all revisions of the model.
    static std::string obstacleFor(const Model& model, int opset);

    /// Why the model cannot be raised, or "".
    const std::string& obstacle() const { return obstacle_; }
    /// The nodes that replace `node`, with inputs "in0", "in1"… and outputs "out0", "out1"…. Null if it can stay.
    const onnx::GraphProto* replacement(NodeId node) const;

private:
    /// A Softmax from before opset 13 becomes Flatten, Softmax, Reshape. If its only reader merely changes the shape
    /// again, one Reshape does both jobs.
    void mergeReshapesAfterSoftmax(const Model& model, const std::vector<NodeId>& nodes);

    std::string obstacle_;
    std::unordered_map<NodeId, std::shared_ptr<const onnx::GraphProto>> replacements_;
};

/// The lowest IR version that a model of this opset may have.
int irVersionFor(int opset);

} // namespace fuselens
