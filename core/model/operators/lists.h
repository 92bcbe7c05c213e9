// Lists such as axes and pads were attributes at first, and became inputs. Asking libonnx's schemas where they are
// would load all of those, which takes as long as opening a small model.
#pragma once

#include "core/model/graph/model.h"

namespace fuselens {

/// Which input of the node has the list. Nothing if it is an attribute at the node's opset.
std::optional<std::size_t> inputOfList(const Node& node, std::string_view name);
/// The list, from either place. Empty if the node has none, and nothing if it is known only at run time.
std::optional<Integers> listOf(const Model& model, const Node& node, std::string_view name);

} // namespace fuselens
