#pragma once

#include "core/model/graph/model.h"
#include "core/model/graph/operator.h"

namespace fuselens {

/// A standard node in the terms of an earlier opset that has its operator. Nothing if it can stay as it is. Throws
/// Error if that opset cannot say the same. Types are left to the checker.
std::optional<Definition> lowered(const Model& model, const Node& node, int opset);

} // namespace fuselens
