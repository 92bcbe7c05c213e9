// Whole models in other operators: at another opset, without fused operators, or without calls of functions.
#pragma once

#include "core/model/transaction/transaction.h"

namespace fuselens {

/// Gives every node the same meaning at `opset`, and declares that. Throws Error naming a node that it cannot say.
void convertToOpset(Transaction& transaction, int opset);

/// Puts their definitions in the place of these nodes, for the opset of the model where that is possible. Throws Error.
void unfuse(Transaction& transaction, const std::vector<NodeId>& nodes);
/// The same for all nodes outside the standard. It gives a sentence for each kind of node that has to stay.
std::vector<std::string> unfuseAll(Transaction& transaction);

/// Puts the nodes of local functions in the place of all calls, and gives for each copy the node that it is a copy of.
/// Throws Error if they would be too many.
std::unordered_map<NodeId, NodeId> inlineFunctions(Transaction& transaction);

} // namespace fuselens
