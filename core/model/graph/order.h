#pragma once

#include "core/model/graph/draft.h"

#include <unordered_map>

namespace fuselens {

/// Each graph's current nodes, producers before readers and otherwise by position. Making it takes a pass over the
/// model, so edits go by the nodes' positions instead.
class Order {
public:
    /// Throws Error if there is a cycle.
    explicit Order(const Model& model);

    const std::vector<NodeId>& nodesOf(GraphId graph) const { return nodes_[graph.index]; }
    /// The values of the node's own graph that its bodies read, at any depth.
    const std::vector<ValueId>& captures(NodeId node) const;

private:
    void findCaptures(const Model& model);

    std::vector<std::vector<NodeId>> nodes_;
    std::unordered_map<NodeId, std::vector<ValueId>> captures_;
};

/// Moves what gives `value` forward, as far as it is later than `reader`.
void placeBefore(Draft& model, ValueId value, NodeId reader);

/// Whether `value` is computed from the node, or from the one of its graph that holds the node.
/// Ways through the nodes in `cut` do not count.
bool followsFrom(const Model& model, ValueId value, NodeId node, const std::vector<NodeId>& cut = {});

/// For a file that lists readers before producers. Throws Error if there is a cycle.
void renumberPositions(Draft& model);

} // namespace fuselens
