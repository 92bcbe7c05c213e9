// float16 for a whole model: nodes compute in half precision, with Casts where they meet nodes that stay in float32. A
// node that cannot, such as one in a Loop, still stores its weights in float16.
#pragma once

#include "core/model/transaction/transaction.h"

namespace fuselens {

/// The nodes that have a float16 form, in topological order. Only those that depend on a float input or on weights
/// count, since others compute sizes, positions or masks.
std::vector<NodeId> float16CandidatesIn(const Model& model);

/// The nodes are in topological order.
void computeInFloat16(Transaction& transaction, const std::vector<NodeId>& nodes);

/// Rounds as a GPU would, for the search. ONNX Runtime's CPU provider would neither round nor overflow. So the nodes
/// stay in float32, and each of their values takes a Cast to float16 and back if the node's boolean is true.
void simulateFloat16(Transaction& transaction, const std::vector<std::pair<NodeId, ValueId>>& switches);

} // namespace fuselens
