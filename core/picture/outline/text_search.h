#pragma once

#include "core/model/graph/model.h"

namespace fuselens {

/// A node, or a value that no node gives.
struct Hit {
    NodeId node;
    ValueId value;
};

/// The nodes whose name, operator or results hold `text`, then the inputs and weights that do, in all graphs and
/// ignoring the case of Latin letters.
std::vector<Hit> findText(const Model& model, std::string_view text);

} // namespace fuselens
