#pragma once

#include "core/picture/outline/grouping.h"

namespace fuselens {

/// Adds folds and frames for the modules of one graph, inside `frame`. Gives the group of each of its `nodes`, which
/// are not empty.
std::vector<int> foldModules(Grouping& grouping, int frame, const Model& model, const std::vector<NodeId>& nodes,
                             const Modules& modules, const Folding& folding, const Chips& chips);

std::string keyOfModule(GraphId graph, const Modules::Module& module);

} // namespace fuselens
