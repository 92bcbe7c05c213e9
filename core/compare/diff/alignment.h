#pragma once

#include "core/model/graph/model.h"

namespace fuselens {

/// Which node of one model is which of another, by their structure and weights rather than their names.
struct Alignment {
    Alignment(const Model& first, const Model& second);

    /// By id, the counterpart in the other model, or none.
    std::vector<NodeId> inSecond;
    std::vector<NodeId> inFirst;
    /// The graphs that correspond.
    std::vector<std::pair<GraphId, GraphId>> graphs;
    /// The values that no node gives and that correspond, by their id in the first.
    std::map<ValueId, ValueId> inputs;
};

/// Pairs the inputs, or the outputs, of two graphs. Those of main graphs go by name, and what is left by position. All
/// others go by position. One of a pair may be none.
std::vector<std::pair<ValueId, ValueId>> pairUp(const Model& first, GraphId graphA, const Model& second, GraphId graphB,
                                                std::vector<ValueId> Graph::* list);

/// Whether it is a Constant node whose data we read. Those count as weights rather than as nodes.
bool isConstantData(const Model& model, NodeId id);

} // namespace fuselens
