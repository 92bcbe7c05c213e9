// Divides a graph whose nodes have no module names into blocks, by its structure alone.
#pragma once

#include "core/model/graph/model.h"
#include "core/picture/layout/diagram.h"

namespace fuselens {

/// The block of each node, counted from 1, or 0 for a node in no block. `dataflow` is that of the `nodes`.
std::vector<int> blocksOf(const Model& model, const std::vector<NodeId>& nodes, const layout::Diagram& dataflow);

} // namespace fuselens
