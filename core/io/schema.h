#pragma once

#include "core/graph/node.h"

namespace fuselens {

/// What the operator's specification calls an input, such as "B", or else its number.
std::string inputName(const Node& node, std::size_t index);

} // namespace fuselens
