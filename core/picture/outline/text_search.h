// Searches a model for nodes and values by name.
#pragma once

#include "core/model/graph/model.h"

namespace fuselens {

/// A search result: either a node, or a value such as an input or a weight.
struct Hit {
    NodeId node;
    ValueId value;
};

/// Finds the nodes whose name, operator or output names contain `text`, and then the inputs and weights whose names do.
/// The search covers all graphs, and ignores the case of ASCII letters.
std::vector<Hit> findText(const Model& model, std::string_view text);

} // namespace fuselens
