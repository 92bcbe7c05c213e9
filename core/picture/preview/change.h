#pragma once

#include "core/fuse/match/search.h"

#include <set>

namespace fuselens {

/// One match as the user reviews it: the nodes that it takes away, and those that it puts in their place.
struct Change {
    /// A value that the pattern has a name for.
    struct Binding {
        std::string name;
        ValueId value;
    };
    struct Side {
        Model model;
        /// With those that stay, producers first.
        std::vector<NodeId> nodes;
    };
    struct Group {
        std::string title;
        std::vector<NodeId> nodes;
    };

    /// Before and after.
    std::array<Side, 2> sides;
    /// The matched nodes that are read elsewhere, and so stay.
    std::set<NodeId> kept;
    /// Each value that the rest of the graph reads, and what it reads afterwards.
    std::vector<std::array<ValueId, 2>> results;
    std::vector<Binding> bindings;
    /// The fusion's parts, as far as they are removed.
    std::vector<Group> parts;

    /// What applying the match would do.
    static Change of(const Model& model, const Match& match);
    /// What was done to make a fused node.
    static Change of(const Model& model, NodeId fused);

    /// How many nodes are removed, or added.
    std::size_t countOn(std::size_t side) const { return sides.at(side).nodes.size() - kept.size(); }
};

} // namespace fuselens
