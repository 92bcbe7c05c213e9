// Rewrites a single node for an earlier opset. libonnx's converter can lower only a few operators, and not the usual
// ones of an exported model.
#pragma once

#include "core/model/graph/model.h"
#include "core/model/graph/operator.h"

namespace fuselens {

/// Rewrites a standard node for an earlier opset that has its operator. Empty if the node can stay as it is. Throws
/// Error if that opset cannot express it. Element types are left to the checker.
std::optional<Definition> lowerNode(const Model& model, const Node& node, int opset);

/// Removes one newer feature from a node, such as the `axes` of a Pad. The result may need further lowering. Empty if
/// the node uses no such feature. Throws Error with the reason if it cannot do without.
std::optional<Definition> inOlderForm(const Model& model, const Node& node, int opset);

/// Moves the padding of an AveragePool into a Pad, if the node crosses opset 19 in either direction and its input may
/// be narrower than its window. Before that opset, ONNX Runtime then divides by the whole window, and from it on by the
/// part inside. Empty for any other node.
std::optional<Definition> withExplicitPadding(const Model& model, const Node& node, int opset);

} // namespace fuselens
