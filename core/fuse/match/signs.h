// Proves that a value is never negative, as the shares that a router gives to its experts are.
#pragma once

#include "core/model/graph/model.h"

namespace fuselens {

/// The nodes that show that no element of the value can be negative. Nothing if a few nodes do not show that.
std::optional<std::vector<NodeId>> proveNeverNegative(const Model& model, ValueId value);

} // namespace fuselens
