// Recovers the tree of modules, as in PyTorch, that a graph's nodes came from: from the exporter's metadata, else from
// node names, else from its structure. Numbered siblings that are alike, such as layers, get a parent of their own.
#pragma once

#include "core/model/graph/order.h"
#include "core/picture/outline/quantized_layers.h"

namespace fuselens {

class Modules {
public:
    struct Module {
        /// Identifies the module across edits: "/model/layers.*/layers.0".
        std::string path;
        int parent = 0;
        /// The number of nodes at any depth, without Constant nodes. A quantized layer counts as one.
        std::size_t nodeCount = 0;
        /// For the parent of such a series of repeats, how many there are.
        std::size_t repeats = 0;

        /// "layers.0", or "layers.* ×80".
        std::string title() const;
    };

    /// `nodes` are those of one graph, in topological order. A quantized layer lies in the module of its main node.
    Modules(const Model& model, const std::vector<NodeId>& nodes);
    Modules(const Model& model, const std::vector<NodeId>& nodes, const QuantizedLayers& layers);

    /// Parents come before their children, and module 0 is the whole graph.
    const std::vector<Module>& all() const { return modules_; }
    /// The innermost module that holds the node.
    int of(NodeId node) const { return moduleOf_[node.index]; }

private:
    std::vector<Module> modules_{1};
    std::vector<int> moduleOf_;
};

/// The modules around a node, from the outside in, as its name or the exporter's metadata give them.
std::vector<std::string> modulePathOf(const Model& model, NodeId id);

} // namespace fuselens
