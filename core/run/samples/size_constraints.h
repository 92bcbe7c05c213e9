// Finds the sizes that must be equal for a model to run, such as the inner dimensions of a MatMul.
#pragma once

#include "core/model/graph/model.h"

namespace fuselens {

/// Two sizes that must be equal for a node to run.
struct SizeConstraint {
    Dim a;
    Dim b;
};

/// The constraints of a node that inference has not proved. Sizes that broadcast must be equal unless one is 1.
std::vector<SizeConstraint> openConstraints(const Model& model, const Node& node);
/// The unproved constraints of all nodes in the main graph.
std::vector<SizeConstraint> openConstraints(const Model& model);

/// Gives each dynamic input axis the size that `sizeOf` returns, and infers all facts again.
Model withInputSizes(const Model& open, const std::function<Dim(const Value& input, std::size_t axis)>& sizeOf);

} // namespace fuselens
