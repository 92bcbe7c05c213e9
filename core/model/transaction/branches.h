// An If whose condition is known, and how its live branch takes its place.
#pragma once

#include "core/model/graph/draft.h"

namespace fuselens {

/// The branch that the node always takes, if it is an If and that branch can stand in its place. Else none.
GraphId liveBranchOf(const Model& model, const Node& node);

/// Whether the node that gives an output of the branch is free to give another value instead.
bool canYield(const Model& model, GraphId branch, ValueId output);

/// Moves the initializers of a branch, and its nodes but for those that are `dropped`, to where its If stands.
/// Their values count as added, so that an export renames those whose names are taken there. Returns the nodes.
std::vector<NodeId> moveOutOf(Draft& model, GraphId branch, const std::vector<NodeId>& dropped);

} // namespace fuselens
