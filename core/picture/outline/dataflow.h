// Which nodes of a graph feed which, and how to divide them into parts that can each be one card without a cycle.
#pragma once

#include "core/picture/layout/diagram.h"
#include "core/picture/outline/quantized_layers.h"

namespace fuselens {

/// A diagram whose box i is `nodes[i]`, with a link for each value that a node or its bodies read from another.
/// The nodes must be in topological order, and hold of each quantized layer just the main node, which stands for it.
layout::Diagram dataflowOf(const Model& model, const std::vector<NodeId>& nodes, const QuantizedLayers& layers);

/// Divides the sorted `boxes` into parts, such that every link between two parts leads to the later one. `labels` has
/// a number for each of the boxes. Boxes with the same label form one part, or several if one would make a cycle:
/// for a→b→c, where a and c have the same label, the parts are a, b and c. A box with the label 0 is a part by itself.
std::vector<std::vector<int>> acyclicParts(const layout::Diagram& dataflow, const std::vector<int>& boxes,
                                           const std::vector<int>& labels);

} // namespace fuselens
