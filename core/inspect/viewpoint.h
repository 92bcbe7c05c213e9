#pragma once

#include "core/inspect/modules.h"

#include <optional>

namespace fuselens {

/// Part of a graph, seen from some of its nodes.
struct Focus {
    enum class Reach { Neighbours, Upstream, Downstream, Selection };

    Reach reach = Reach::Neighbours;
    std::vector<NodeId> nodes;

    /// By id, whether a node is in it. A node that has been fused since stands for what gives its value now.
    std::vector<bool> members(const Model& model, const Order& order) const;
    bool operator==(const Focus&) const = default;
};

/// Which graph is shown, and how much of it.
struct Viewpoint {
    GraphId graph = Model::mainGraph;
    Folding folding;
    std::optional<Focus> focus;

    /// Whether the two differ only in single folds.
    bool resembles(const Viewpoint& other) const {
        return graph == other.graph && focus == other.focus && folding.base == other.folding.base;
    }
};

} // namespace fuselens
