// Keeps the positions of nodes in the order of computation, at a cost that follows the edit.
#pragma once

#include "core/model/graph/draft.h"

namespace fuselens {

/// Moves what gives `value` forward, as far as it is later than `reader`.
void placeBefore(Draft& model, ValueId value, NodeId reader);

/// Whether `value` is computed from the node, or from the one of its graph that holds the node.
/// Ways through the nodes in `cut` do not count.
bool followsFrom(const Model& model, ValueId value, NodeId node, const std::vector<NodeId>& cut = {});

/// For a file that lists readers before producers. Throws Error if there is a cycle.
void renumberPositions(Draft& model);

} // namespace fuselens
