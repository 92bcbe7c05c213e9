// What a picture of a graph shows, before any geometry.
#pragma once

#include "core/picture/layout/diagram.h"
#include "core/picture/outline/grouping.h"

#include <span>

namespace fuselens {

/// The cards of a picture, which are called items here, and their links. A copy is cheap and independent.
class Outline {
public:
    struct Item {
        enum class Kind { Node, Input, Output, Fold };

        Kind kind = Kind::Node;
        /// Names the item across edits. A fused node takes over the key of the last node that it replaced.
        std::uint32_t key = 0;
        /// Of a fold, the first node.
        NodeId node;
        /// What an input or output stands for, or a node's first output. Of a family, the first.
        ValueId value;
        /// A fold's own group, or else the frame around the item.
        int group = 0;
    };

    Outline() = default;
    Outline(Model shown, const Viewpoint& viewpoint);
    /// Without items. Those are added producers first, and a value that is read before it is given becomes an input.
    Outline(Model shown, Viewpoint viewpoint, Chips chips, Grouping grouping);

    void addInput(const Family& family);
    /// Constants and chips among the `reads` get no link.
    void addNode(NodeId id, const std::vector<ValueId>& reads);
    /// It reads the `sources`, which mostly are its own values.
    void addOutput(const Family& family, const std::vector<ValueId>& sources);

    /// Goes over to another revision, at a cost that follows the difference. Items keep their numbers. Gives those that
    /// are new, gone or different in any way, sorted; or nothing, and stays as it is, if a new outline is needed.
    std::optional<std::vector<int>> moveTo(const Model& next);

    /// The key of the item that gives the value, unless that is a fold or has an earlier output.
    static std::uint32_t keyOf(ValueId value) { return 4 * value.index; }

    const Model& model() const { return model_; }
    const Viewpoint& viewpoint() const { return viewpoint_; }
    const Chips& chips() const { return chips_; }
    const Grouping& grouping() const { return *grouping_; }
    /// Its boxes have the numbers of the items, and its links carry the ids of values.
    const layout::Diagram& diagram() const { return diagram_; }
    const Item& operator[](int item) const { return items_[{static_cast<std::uint32_t>(item)}]; }
    /// -1 if there is none.
    int itemOf(NodeId node) const { return itemOfNode_.get(node).item; }
    int itemOf(ValueId value) const { return itemOfValue_.get(value).item; }
    /// The item's node, or all those in a fold.
    std::vector<NodeId> nodesOf(int item) const;
    /// The group of the frame around the item.
    int frameOf(int item) const;
    /// Null unless the item is an input or an output with a title of its own.
    const Family* familyOf(int item) const;
    /// What opens the item, if it is a fold or a family.
    std::optional<Handle> handleOf(int item) const;

private:
    struct Slot {
        int item = -1;
    };

    void addReadsOfBodies(NodeId owner, std::vector<ValueId>& reads);
    void addOutputsOfFocus(const std::vector<bool>& isShown);
    int addItem(const Item& item);
    int ensureProducer(ValueId value);
    /// Whether the node has a card, which a chip or one that just holds a constant does not.
    bool isDrawn(NodeId id) const;
    void place(NodeId id);
    void connect(int reader, std::span<const ValueId> reads);
    void reconnectOutput(int item);
    void link(layout::Link link);
    /// Takes the item off its node and values, and leaves its number to the next item with its key.
    void release(int item);

    Model model_;
    Viewpoint viewpoint_;
    Chips chips_;
    std::shared_ptr<const Grouping> grouping_ = std::make_shared<Grouping>();
    /// None unless all of one graph is shown, with no folds, frames or quantisers as chips.
    GraphId wholeGraph_;
    layout::Diagram diagram_;
    Arena<Id<Item>, Item> items_;
    Arena<NodeId, Slot> itemOfNode_;
    Arena<ValueId, Slot> itemOfValue_;
    /// By item.
    std::unordered_map<int, std::shared_ptr<const Family>> families_;
    /// By group.
    std::unordered_map<int, int> itemOfFold_;
    std::set<std::pair<int, int>> linksOfFolds_;
    /// By key. Empty except during `moveTo`.
    std::unordered_map<std::uint32_t, int> released_;
};

/// A node's inputs, and what its bodies capture.
std::vector<ValueId> readsOf(const Model& model, NodeId id);

} // namespace fuselens
