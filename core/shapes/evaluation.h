#pragma once

#include "core/graph/model.h"

namespace fuselens {

/// The result of a node whose inputs are all constant. Null if they are not, or if we cannot compute it as a runtime
/// would. A large result is computed only when it is read.
TensorPtr evaluate(const Node& node, const std::vector<const Facts*>& inputs, const Facts& result);

} // namespace fuselens
