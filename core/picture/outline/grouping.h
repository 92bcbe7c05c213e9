// Groups the nodes of a picture into a tree. A folded group (a *fold*) is drawn as one card, and an open group as a
// *frame* around its cards. A group is a module, a run of nodes between modules, a quantized layer or a body.
// Similar graph inputs and outputs are grouped too, into families.
#pragma once

#include "core/picture/outline/chips.h"
#include "core/picture/outline/modules.h"

namespace fuselens {

class Grouping {
public:
    struct Group {
        /// Identifies the group in a Folding, across edits.
        std::string key;
        std::string title;
        /// The enclosing frame. Group 0 is the whole picture.
        int parent = 0;
        bool isFolded = false;
        /// Set if the group is the frame around a body, such as a branch of an If.
        GraphId body;
        /// Set if the group is a quantized layer: its main node.
        NodeId layer;
        /// The members, which are listed only for a fold.
        std::vector<NodeId> nodes;

        Handle handle() const { return {.body = body, .group = key, .isOpen = !isFolded}; }
    };

    Grouping() = default;
    /// Groups the nodes of the viewpoint's graph and of its open bodies, by body, by module and by quantized layer.
    Grouping(const Model& model, const Order& order, const Viewpoint& viewpoint, const Chips& chips);

    int add(Group group);
    /// Puts a node in a group. Nodes must be put in topological order.
    void put(NodeId node, int group);

    const Group& operator[](int group) const { return groups_[group]; }
    bool hasGroups() const { return groups_.size() > 1; }
    const std::vector<NodeId>& nodes() const { return nodes_; }
    const QuantizedLayers& layers() const { return layers_; }
    /// The fold that holds the node, or else its frame.
    int of(NodeId node) const { return node.index < groupOf_.size() ? groupOf_[node.index] : 0; }
    /// The frame of an open body, or 0.
    int of(GraphId body) const { return frameOf_.contains(body) ? frameOf_.at(body) : 0; }

    /// Returns `folding` changed to reveal a folded node: its fold is open, and so are the inner groups around it.
    Folding unfoldedAround(const Model& model, NodeId node, Folding folding) const;

private:
    void addGraph(const Model& model, const Order& order, const Viewpoint& viewpoint, const Chips& chips, int frame);
    void assign(NodeId node, int group);

    std::vector<Group> groups_{1};
    std::vector<NodeId> nodes_;
    /// Indexed by the ids of nodes.
    std::vector<int> groupOf_;
    QuantizedLayers layers_;
    std::unordered_map<GraphId, int> frameOf_;
    std::unordered_map<GraphId, Modules> modules_;
};

/// The key of the innermost module around the node that has several nodes and is larger than `fold`, or "".
std::string moduleAround(const Model& model, NodeId node, const std::string& fold);

/// Graph inputs or outputs that share a card.
struct Family {
    /// Identifies the family in a Folding. Empty if the family cannot be unfolded.
    std::string key;
    /// If the title is empty, the card shows the name of its only value.
    std::string title;
    std::vector<ValueId> values;
};

/// Groups `values`, in their order, by the text before the first digit of their names: "past_key_values.*".
std::vector<Family> familiesOf(const Model& model, const std::vector<ValueId>& values, const Folding& folding);

} // namespace fuselens
