#pragma once

#include "core/graph/model.h"

namespace fuselens {

/// The result of a node whose inputs are all constant. Null if they are not, or if we cannot compute it as a runtime
/// would. A large result is computed only when it is read.
TensorPtr evaluate(const Model& model, const Node& node);

} // namespace fuselens
