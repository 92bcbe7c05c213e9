#pragma once

#include "core/model/graph/operator.h"

namespace fuselens {

/// What a node computes, in other operators. A node of a user's own operator carries one. That stays one node, which no
/// fusion looks into, and an export writes this as a local function.
struct Definition {
    /// The ids in it are places: first those of the inputs, and then those of each step's outputs in turn.
    std::vector<std::string> inputs;
    /// Producers first. A Constant has one attribute, which may refer to one of the node.
    std::vector<Node> steps;
    std::vector<ValueId> outputs;
    std::shared_ptr<const Operators> operators;
};

} // namespace fuselens
