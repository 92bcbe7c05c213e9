// Constant folding: computes standard operators on constant inputs, and tells when a runtime might disagree.
#pragma once

#include "core/model/graph/facts.h"
#include "core/model/graph/operator.h"

namespace fuselens {

/// The result of a node whose inputs are all constant. Null if they are not, or if we cannot compute it as a runtime
/// would. A large result is computed only when it is read.
TensorPtr evaluate(const Operator& op, const Node& node, const std::vector<const Facts*>& inputs, const Facts& result);

/// Whether the largest finite magnitude survives rounding to `type` within 1%, so without overflow or underflow.
bool keepsRange(ElementType type, const std::vector<double>& numbers);
/// Whether a node's result may become a constant. Runtimes do float16 arithmetic in float32 where they lack a kernel,
/// so a model may work although a step leaves the range of float16. A Cast asks for the rounding.
bool isSafeToFold(const Node& node, ElementType type, const std::vector<double>& exactResult);

/// Whether arithmetic on these constants may leave the range of the integer `type`. Some runtimes then wrap around, and
/// others stop at the end of the range.
bool mayOverflow(const Node& node, const std::vector<const Facts*>& inputs, ElementType type);

} // namespace fuselens
