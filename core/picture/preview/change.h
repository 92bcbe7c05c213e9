// A Change is one match as the user reviews it: the nodes that it removes, and the nodes that replace them.
#pragma once

#include "core/fuse/match/search.h"

#include <map>
#include <set>

namespace fuselens {

struct Change {
    /// A value that the pattern has a name for.
    struct Binding {
        std::string name;
        ValueId value;
    };
    struct Side {
        Model model;
        /// The nodes of this side, including the kept ones, in topological order.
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
    /// Each value that the rest of the graph reads, paired with the value that is read in its place afterwards.
    std::vector<std::array<ValueId, 2>> results;
    std::vector<Binding> bindings;
    /// The added node of the fused operator, which the other added nodes serve. None if there is no such node.
    NodeId fused;
    /// The groups that each side folds into, without their kept nodes. Before, they are the fusion's named parts.
    /// After, they are the nodes that prepare each input of `fused`, and those that follow it.
    std::array<std::vector<Group>, 2> parts;
    /// What values are to the fused operator, such as "query" or "mask".
    std::map<ValueId, std::string> roles;

    /// Previews what applying the match would do.
    static Change of(const Model& model, const Match& match);
    /// Reconstructs the change that made a fused node.
    static Change of(const Model& model, NodeId fused);

    /// Whether an added node needs no more than its title, as one of many that are not the point of the change.
    bool isBrief(NodeId added) const { return added != fused && countOn(1) > 3; }
    /// How many nodes are removed (side 0) or added (side 1).
    std::size_t countOn(std::size_t side) const { return sides.at(side).nodes.size() - kept.size(); }
};

} // namespace fuselens
