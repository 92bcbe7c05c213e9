// The order in which Apply all tries the built-in fusions.
//
// Order matters where two fusions want the same node. The second half of a layer norm, for example, is an RMS norm, and
// the fusion that comes first gets it. Each fusion states its phase, and the lists in order.cpp give the order within
// a phase. Only a few pairs depend on that order; `orderConstraints` names them.
#pragma once

#include <string_view>
#include <vector>

namespace fuselens {

/// The place of a built-in fusion within its phase, from 1 on. It is 0 for one that no list names.
int rankOfBuiltIn(std::string_view fusion);

/// Two fusions that give a worse model in the other order.
struct OrderConstraint {
    std::string_view first;
    std::string_view second;
    std::string_view reason;
};

/// order_test checks that the order meets these, and that they are exactly the pairs whose order matters on its models.
const std::vector<OrderConstraint>& orderConstraints();

} // namespace fuselens
