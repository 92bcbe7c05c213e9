// The topological order of nodes. Order sorts a whole model, which is too slow to do after each edit. So each node also
// has a `position` that is never less than those of its producers, and edits repair positions locally: if a node at 5
// starts to read one at 9, that producer and its ancestors beyond 5 move to 5. Positions also bound the search for
// cycles, since a value cannot depend on a node at a later position.
#pragma once

#include "core/model/graph/draft.h"

#include <unordered_map>

namespace fuselens {

/// The nodes of each graph in topological order, and otherwise by position.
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

/// Lowers the positions of the producer of `value` and its ancestors, so that none is later than `reader`.
void placeBefore(Draft& model, ValueId value, NodeId reader);

/// Whether `value` depends on `node`, or on the node whose body contains it. Paths through `cut` do not count.
bool isComputedFrom(const Model& model, ValueId value, NodeId node, const std::vector<NodeId>& cut = {});

/// Renumbers all nodes, for a file that lists readers before producers. Throws Error if there is a cycle.
void renumberPositions(Draft& model);

} // namespace fuselens
