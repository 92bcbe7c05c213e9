// Finds the nodes that together form one quantized layer, so that a picture can treat them as the one node that they
// replaced. The *main* node does the work, and its *auxiliaries* convert between floats and integer codes:
//   - DynamicQuantizeLinear before a MatMulInteger or ConvInteger, and the Cast, the Mul by the scales and the bias
//   after;
//   - the DequantizeLinear of a Conv's weights, and the quantize/dequantize pair after the Conv;
//   - the arithmetic that restores weights from codes, before any node or after the Gather of a table.
// A layer such as MatMulNBits or QLinearConv needs no auxiliaries.
#pragma once

#include "core/model/graph/model.h"

#include <unordered_set>

namespace fuselens {

class QuantizedLayers {
public:
    QuantizedLayers() = default;
    QuantizedLayers(const Model& model, const std::vector<NodeId>& nodes) { find(model, nodes); }

    /// Adds the layers among the nodes of one graph, which must be in topological order.
    void find(const Model& model, const std::vector<NodeId>& nodes);

    bool empty() const { return layers_.empty(); }
    /// The main node of the node's layer. A node in no layer is its own.
    NodeId mainOf(NodeId id) const { return mainOf_.empty() || !mainOf_.contains(id) ? id : mainOf_.at(id); }
    bool isAuxiliary(NodeId id) const { return mainOf(id) != id; }
    /// Whether the node is in a layer of several nodes.
    bool hasAuxiliaries(NodeId id) const { return layerOf(id).size > 1; }
    /// Whether the node is in a layer whose main node is written in floats, between dequantizers and quantizers.
    bool isQdq(NodeId id) const { return layerOf(id).isQdq; }
    /// "int8" or "int4" for a node in a layer, and "" for any other.
    const std::string& formatOf(NodeId id) const { return layerOf(id).format; }
    /// The value before the quantizers in front of a layer. Several layers may share those, as the query, key and value
    /// of an attention do, and yet none of these layers feeds another.
    ValueId unquantized(const Model& model, ValueId id) const;

    /// Whether a graph without quantized layers may have gained one through this node.
    static bool mayStartAt(const Model& model, const Node& node);

private:
    struct Layer {
        std::string format;
        bool isQdq = false;
        int size = 0;
    };

    const Layer& layerOf(NodeId id) const;
    void join(NodeId id, NodeId main);
    void startAt(const Model& model, NodeId id, bool mayReadQuantizers);
    /// The codes behind an operand that is computed from constants, or none.
    ValueId preparedCodesOf(const Node& node) const;
    void joinReader(const Model& model, NodeId quantizer);

    /// Keyed by the main node.
    std::unordered_map<NodeId, Layer> layers_;
    std::unordered_map<NodeId, NodeId> mainOf_;
    /// The quantizers in front of their layers.
    std::unordered_set<NodeId> leading_;
    /// For each value that is computed from constants with codes among them, those codes.
    std::unordered_map<ValueId, ValueId> prepared_;
};

/// The node's operand that is a stored matrix or kernel of at most 8 bits an element, or none.
ValueId codesReadBy(const Model& model, const Node& node);

} // namespace fuselens
