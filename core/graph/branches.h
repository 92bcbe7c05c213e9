// An If whose condition is known, and how its live branch takes its place.
#pragma once

#include "core/graph/model.h"

namespace fuselens {

/// The branch that the node always takes, if it is an If and that branch can stand in its place. Else none.
GraphId liveBranchOf(const Model& model, const Node& node);

/// The current nodes of a body and of the bodies in it.
std::vector<NodeId> nodesWithin(const Model& model, GraphId body);

/// Whether the node that gives an output of the branch is free to give another value instead.
bool canYield(const Model& model, GraphId branch, ValueId output);

/// Moves the initializers of a branch, and its nodes but for those that are `dropped`, to where its If stands.
/// Their values count as added, so that an export renames those whose names are taken there.
void moveOutOf(Model& model, GraphId branch, const std::vector<NodeId>& dropped);

} // namespace fuselens
