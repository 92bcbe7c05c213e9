// These queries tell what a comparison can observe: which outputs depend on a node, and which bodies really run.
#pragma once

#include "core/model/graph/model.h"
#include "core/run/runtime/runtime.h"

#include <set>

namespace fuselens {

/// The names of the outputs that depend on a node for which `isSource` holds, also inside a body or a function. With
/// `ignoresShapeReads`, a dependency through Shape or Size does not count.
std::set<std::string> outputsDependingOn(const Model& model, const std::function<bool(NodeId)>& isSource,
                                         bool ignoresShapeReads = false);

bool quantises(const Model& model);

/// Those of the `bodies` that none of the `feeds` makes the model run.
std::set<GraphId> bodiesNotRun(const Model& original, std::set<GraphId> bodies, const std::vector<Feed>& feeds,
                               const Runtime::Options& options, const Progress& progress);

} // namespace fuselens
