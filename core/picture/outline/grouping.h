#pragma once

#include "core/picture/outline/chips.h"
#include "core/picture/outline/modules.h"

namespace fuselens {

/// The nodes of a picture as a tree of groups. A folded group is one card, and an open one is a frame around its cards.
class Grouping {
public:
    struct Group {
        /// Names it across edits, in a Folding.
        std::string key;
        std::string title;
        /// The frame around it. 0 is the whole picture.
        int parent = 0;
        bool isFolded = false;
        /// Of a frame that holds a body.
        GraphId body;
        /// Of a fold.
        std::vector<NodeId> nodes;

        Handle handle() const { return {.body = body, .group = key, .isOpen = !isFolded}; }
    };

    /// Without nodes.
    Grouping() = default;
    /// The nodes of the viewpoint's graph and of its open bodies, in folds and frames for bodies and modules.
    Grouping(const Model& model, const Order& order, const Viewpoint& viewpoint, const Chips& chips);

    int add(Group group);
    /// Producers come first.
    void put(NodeId node, int group);

    const Group& operator[](int group) const { return groups_[group]; }
    bool hasGroups() const { return groups_.size() > 1; }
    const std::vector<NodeId>& nodes() const { return nodes_; }
    /// The fold that holds the node, or else its frame.
    int of(NodeId node) const { return groupOf_.contains(node) ? groupOf_.at(node) : 0; }
    /// The frame of an open body, or 0.
    int of(GraphId body) const { return frameOf_.contains(body) ? frameOf_.at(body) : 0; }

    /// `folding`, with a node that is in a fold out of that, and of all inside it.
    Folding unfoldedAround(const Model& model, NodeId node, Folding folding) const;

private:
    void addGraph(const Model& model, const Order& order, const Viewpoint& viewpoint, const Chips& chips, int frame);

    std::vector<Group> groups_{1};
    std::vector<NodeId> nodes_;
    std::unordered_map<NodeId, int> groupOf_;
    std::unordered_map<GraphId, int> frameOf_;
    std::unordered_map<GraphId, Modules> modules_;
};

/// The key of the smallest module around the node that holds more than that and its `fold`, or "".
std::string moduleAround(const Model& model, NodeId node, const std::string& fold);

/// Inputs or outputs that share a card.
struct Family {
    /// Names it in a Folding. Empty if it cannot be unfolded.
    std::string key;
    /// If it is empty, the card has the name of its one value.
    std::string title;
    std::vector<ValueId> values;
};

/// The `values` in their order, with those that are numbered alike together: "past_key_values.*".
std::vector<Family> familiesOf(const Model& model, const std::vector<ValueId>& values, const Folding& folding);

} // namespace fuselens
