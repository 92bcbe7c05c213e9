#pragma once

#include "core/model/graph/model.h"
#include "core/model/graph/operator.h"

namespace fuselens {

/// A standard node in the terms of an earlier opset that has its operator. Nothing if it can stay as it is. Throws
/// Error if that opset cannot say the same. Types are left to the checker.
std::optional<Definition> lowerNode(const Model& model, const Node& node, int opset);

/// One step on the node's way down to `opset`; what it gives may need further ones. Nothing if it needs none of these.
/// Throws Error with the reason if there is no such form.
std::optional<Definition> inOlderForm(const Model& model, const Node& node, int opset);

/// For an AveragePool on its way across opset 19, whose input may be narrower than its window. Before that opset, ONNX
/// Runtime then divides by the whole window, and from it on by the part inside. Nothing for any other node.
std::optional<Definition> withExplicitPadding(const Model& model, const Node& node, int opset);

} // namespace fuselens
