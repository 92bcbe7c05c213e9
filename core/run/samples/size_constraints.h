#pragma once

#include "core/model/graph/model.h"

namespace fuselens {

/// Two sizes that must be equal for a node to run.
struct SizeConstraint {
    Dim a;
    Dim b;
};

/// Those of one node, as below.
std::vector<SizeConstraint> openConstraints(const Model& model, const Node& node);
/// Those of the main graph that inference has not shown to hold. Sizes that broadcast count, unless one is 1.
std::vector<SizeConstraint> openConstraints(const Model& model);

/// The model with all facts inferred again, after `sizeOf` has given each open axis of its inputs a size.
Model withInputSizes(const Model& open, const std::function<Dim(const Value& input, std::size_t axis)>& sizeOf);

} // namespace fuselens
