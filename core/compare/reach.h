#pragma once
// What a node has an effect on, and which bodies run.

#include "core/model/graph/model.h"
#include "core/run/runtime/runtime.h"

#include <set>

namespace fuselens {

/// The names of the model's outputs that follow from a node for which `isSource` holds, in a body or function too.
/// With `ignoresShapeReads`, following from its shape alone does not count.
std::set<std::string> outputsDependingOn(const Model& model, const std::function<bool(NodeId)>& isSource,
                                         bool ignoresShapeReads = false);

bool quantises(const Model& model);

/// One of the `bodies` that none of the `feeds` makes the model run, or none.
GraphId bodyNotRun(const Model& original, std::set<GraphId> bodies, const std::vector<Feed>& feeds,
                   const Runtime::Options& options, const Progress& progress);

} // namespace fuselens
