// The order in which Apply all tries the built-in fusions.
//
// Order matters where two fusions want the same node. `x * Sigmoid(x)` after a GroupNormalization, for example, could
// become a QuickGelu, or part of the fused norm, which is faster. The fusion that comes first gets it. Most such pairs
// are settled by the phase that each fusion states, and the rest by the lists in order.cpp.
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
