// Finds the Definition of a node in other operators, and puts it in the node's place. Unfusing and opset conversion
// both build on this.
#pragma once

#include "core/model/graph/operator.h"
#include "core/model/transaction/transaction.h"

namespace onnx {
class GraphProto;
} // namespace onnx

namespace fuselens {

/// Whether the node calls a function, or its operator has a definition, ours or the standard's.
bool canUnfuse(const Model& model, const Node& node);
/// Whether the node may be wrapped in Casts, so that it computes in another element type.
bool canComputeInAnotherType(const Node& node);

/// The definition of a node that can be unfused and calls no function, at `opset` as far as possible. Throws Error.
Definition definitionAt(const Model& model, Node node, int opset);
/// The ONNX standard's definition of the node, even if we have one of our own. Empty if there is none.
std::optional<Definition> standardDefinition(const Model& model, const Node& node,
                                             const std::vector<const Facts*>& inputs);
/// Turns a replacement from OpsetRaise into a Definition.
Definition definitionFromGraph(const Model& model, Node node, int opset, const onnx::GraphProto& nodes);

/// Throws Error if the definition lacks an output of the node that is read.
void requireResults(const Model& model, const Node& node, const Definition& definition);

/// Replaces the node by the steps of `definition` that are not dead code, and returns the new nodes. The definition's
/// inputs are the node's, followed by `more`. Throws as `requireResults` does.
std::vector<NodeId> expand(Transaction& transaction, NodeId id, const Definition& definition,
                           const std::vector<ValueId>& more = {});

} // namespace fuselens
