// Rewrites a model in other operators: for another opset, without fused operators, or without function calls.
#pragma once

#include "core/model/transaction/transaction.h"

namespace fuselens {

/// Converts every node to `opset`, and declares that opset. Throws Error naming a node that cannot be converted.
void convertToOpset(Transaction& transaction, int opset);

/// Replaces the nodes by their definitions, at the model's opset where that is possible. Throws Error.
void unfuse(Transaction& transaction, const std::vector<NodeId>& nodes);
/// Unfuses all non-standard nodes. Returns a warning for each kind of node that has to stay.
std::vector<std::string> unfuseAll(Transaction& transaction);

/// Inlines all calls of local functions, and maps each new node to its original. Throws Error if they are too many.
std::unordered_map<NodeId, NodeId> inlineFunctions(Transaction& transaction);

} // namespace fuselens
