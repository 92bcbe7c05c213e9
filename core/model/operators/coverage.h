// Tells whether an operator's entry covers a node, that is, knows all its attributes and inputs. Runtimes keep adding
// more, and a node with an unknown one may compute anything, so it is not matched, expanded or given a shape.
#pragma once

#include "core/model/graph/facts.h"
#include "core/model/graph/operator.h"

namespace fuselens {

/// The part of the node that is not covered, as in "the attribute causal = 0", or "". An omitted input is null.
std::string uncoveredPartOf(const Operator& op, const Node& node, const std::vector<const Facts*>& inputs);

/// "it has the attribute causal = 0, which Fuselens does not cover".
std::string lackOfCoverage(std::string_view subject, const std::string& part);

} // namespace fuselens
