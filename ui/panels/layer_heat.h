// Shows on the graph what a search has found for each layer. The graph may be an earlier or a later revision than the
// model that was searched.
#pragma once

#include "core/shrink/shrinking.h"
#include "ui/panels/graph_view.h"

namespace fuselens::ui {

/// The node of `shown` that gives the result of this node of `model`, or else the result that it was made for. None if
/// there is no such node.
NodeId counterpartOf(NodeId node, const Model& model, const Model& shown);

/// Labels each layer with its form, its bytes and its share of the error.
Heat heatOfLayers(const Shrinking& found, const Model& searched, const Model& shown);

} // namespace fuselens::ui
