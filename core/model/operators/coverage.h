// Runtimes add attributes and inputs to their operators. A node that has one which we do not know may compute anything,
// so it is not matched, not written as its definition, and not given a shape.
#pragma once

#include "core/model/graph/facts.h"
#include "core/model/graph/operator.h"

namespace fuselens {

/// The part of the node that the entry does not cover, as in "the attribute causal = 0", or "". An omitted input is
/// null.
std::string uncoveredPartOf(const Operator& op, const Node& node, const std::vector<const Facts*>& inputs);

/// "it has the attribute causal = 0, which Fuselens does not cover".
std::string lackOfCoverage(std::string_view subject, const std::string& part);

} // namespace fuselens
