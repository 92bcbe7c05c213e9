// An Alignment pairs the nodes of two models by their structure and weights rather than by their names.
#pragma once

#include "core/model/graph/model.h"

namespace fuselens {

struct Alignment {
    Alignment(const Model& first, const Model& second);

    /// For each node id, the counterpart in the other model, or none.
    std::vector<NodeId> inSecond;
    std::vector<NodeId> inFirst;
    /// The graphs that correspond.
    std::vector<std::pair<GraphId, GraphId>> graphs;
    /// Maps the graph inputs of the first model to those of the second.
    std::map<ValueId, ValueId> inputs;
};

/// Pairs the inputs, or the outputs, of two graphs by position. Main graphs are paired by name first. A value without a
/// counterpart is paired with none.
std::vector<std::pair<ValueId, ValueId>> pairUp(const Model& first, GraphId graphA, const Model& second, GraphId graphB,
                                                std::vector<ValueId> Graph::* list);

/// Whether the node is a Constant whose data was read. Such nodes count as weights rather than as nodes.
bool isConstantData(const Model& model, NodeId id);

} // namespace fuselens
