// Writing a node as other nodes, which unfusing and setting the opset have in common.
#pragma once

#include "core/model/graph/operator.h"
#include "core/model/transaction/transaction.h"

namespace onnx {
class FunctionProto;
class GraphProto;
} // namespace onnx

namespace fuselens {

/// Whether the node calls a function, or its operator has a definition, ours or the standard's.
bool canUnfuse(const Model& model, const Node& node);
bool canComputeInAnotherType(const Node& node);

/// For a node that can be unfused and calls no function, as far as possible in operators of this opset. Throws Error.
Definition definitionAt(const Model& model, Node node, int opset);
/// The standard's own, where we may have another. Nothing if there is none for this node.
std::optional<Definition> standardDefinition(const Model& model, const Node& node,
                                             const std::vector<const Facts*>& inputs);
/// For nodes as OpsetRaise gives them.
Definition definitionFromGraph(const Model& model, Node node, int opset, const onnx::GraphProto& nodes);

/// Throws Error if a result of the node is read that the definition lacks.
void requireResults(const Model& model, const Node& node, const Definition& definition);

/// Puts the steps that are needed in the place of the node, and gives them. It throws as `requireResults` does. Its
/// inputs are the node's, and then `more`.
std::vector<NodeId> expand(Transaction& transaction, NodeId id, const Definition& definition,
                           const std::vector<ValueId>& more = {});

/// The standard's body for a node that is written as `call` at `opset`, if it has one. `call` gets the defaults of the
/// attributes that it lacks, since the body may refer to them.
std::optional<onnx::FunctionProto> standardFunctionOf(const Node& node, const std::vector<const Facts*>& inputs,
                                                      onnx::NodeProto& call, int opset);

} // namespace fuselens
