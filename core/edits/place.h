// A Place refers to a value or node by name, so that an edit can be saved and replayed on a model with other ids.
#pragma once

#include "core/model/graph/model.h"

namespace fuselens {

struct Place {
    /// A node goes by its own name or by that of one of its results.
    std::string name;
    /// An index among several that share the name. Without it, the one in the main graph is meant.
    std::optional<std::size_t> which;

    static Place of(const Model& model, ValueId value);
    static Place of(const Model& model, NodeId node);
    /// Finds the places of many nodes in one pass over the model.
    static std::vector<Place> of(const Model& model, const std::vector<NodeId>& nodes);

    // These two throw Error if the name is unknown or ambiguous.
    ValueId valueIn(const Model& model) const;
    NodeId nodeIn(const Model& model) const;
};

std::vector<NodeId> nodesAt(const Model& model, const std::vector<Place>& places);

} // namespace fuselens
