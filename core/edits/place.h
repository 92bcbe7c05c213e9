#pragma once

#include "core/model/graph/model.h"

namespace fuselens {

/// A value by its name, or a node by its name or that of a result.
struct Place {
    std::string name;
    /// Which of several that have the name. Without it, that is the one in the main graph.
    std::optional<std::size_t> which;

    static Place of(const Model& model, ValueId value);
    static Place of(const Model& model, NodeId node);
    /// The same for many, in one pass over the model.
    static std::vector<Place> of(const Model& model, const std::vector<NodeId>& nodes);

    // These throw Error if there is none, or no telling which is meant.
    ValueId valueIn(const Model& model) const;
    NodeId nodeIn(const Model& model) const;
};

std::vector<NodeId> nodesAt(const Model& model, const std::vector<Place>& places);

} // namespace fuselens
