// An Outline says what a picture shows, before any geometry: its cards, called *items* here, and their links.
#pragma once

#include "core/picture/layout/diagram.h"
#include "core/picture/outline/grouping.h"

#include <span>

namespace fuselens {

/// A copy is cheap and independent.
class Outline {
public:
    struct Item {
        enum class Kind { Node, Input, Output, Fold };

        Kind kind = Kind::Node;
        /// Identifies the item across edits. A fused node takes over the key of the last node that it replaced.
        std::uint32_t key = 0;
        /// For a fold, this is its first node.
        NodeId node;
        /// A node's first output, or the value of a graph input or output. For a family, this is its first value.
        ValueId value;
        /// A fold's own group, or else the frame around the item.
        int group = 0;
    };

    Outline() = default;
    Outline(Model shown, const Viewpoint& viewpoint);
    /// Starts empty. Add items in topological order: a value that is read before it is produced becomes an input.
    Outline(Model shown, Viewpoint viewpoint, Chips chips, Grouping grouping);

    void addInput(const Family& family);
    /// Constants and chips among the `reads` get no link.
    void addNode(NodeId id, const std::vector<ValueId>& reads);
    /// Adds an output card with links from the `sources`, which usually are the family's own values.
    void addOutput(const Family& family, const std::vector<ValueId>& sources);

    /// Updates the outline to another revision, in time proportional to the difference. Returns the sorted items that
    /// are new, gone or changed. Returns nothing, and changes nothing, if a new outline is needed.
    std::optional<std::vector<int>> moveTo(const Model& next);

    /// The key of the value's producer, unless that item is a fold or the value is not its first output.
    static std::uint32_t keyOf(ValueId value) { return 4 * value.index; }

    const Model& model() const { return model_; }
    const Viewpoint& viewpoint() const { return viewpoint_; }
    const Chips& chips() const { return chips_; }
    const Grouping& grouping() const { return *grouping_; }
    /// The boxes have the numbers of the items, and the links carry the ids of values.
    const layout::Diagram& diagram() const { return diagram_; }
    const Item& operator[](int item) const { return items_[{static_cast<std::uint32_t>(item)}]; }
    /// The item that shows the node or produces the value, or -1.
    int itemOf(NodeId node) const { return itemOfNode_.get(node).item; }
    int itemOf(ValueId value) const { return itemOfValue_.get(value).item; }
    /// The item's node, or all those in a fold.
    std::vector<NodeId> nodesOf(int item) const;
    /// The group of the frame around the item.
    int frameOf(int item) const;
    /// Null unless the item is an input or an output with a title of its own.
    const Family* familyOf(int item) const;
    /// The handle that unfolds the item, if it is a fold or a family.
    std::optional<Handle> handleOf(int item) const;

private:
    struct Slot {
        int item = -1;
    };

    void addReadsOfBodies(NodeId owner, std::vector<ValueId>& reads);
    void addOutputsOfFocus(const std::vector<bool>& isShown);
    int addItem(const Item& item);
    /// The item that produces the value. If there is none yet, an input card is added.
    int ensureProducer(ValueId value);
    /// Whether the node has a card. Constants and the producers of chips have none.
    bool isDrawn(NodeId id) const;
    void place(NodeId id);
    /// The value from which the reader's wire for `read` starts, or none if there is no wire.
    ValueId sourceOf(ValueId read, NodeId reader) const;
    void connect(NodeId reader, std::span<const ValueId> reads);
    void reconnectOutput(int item);
    void link(layout::Link link);
    /// Detaches the item from its node and values. The next item that is added with its key reuses its number.
    void release(int item);

    Model model_;
    Viewpoint viewpoint_;
    Chips chips_;
    std::shared_ptr<const Grouping> grouping_ = std::make_shared<Grouping>();
    /// The graph that is shown, if it is shown whole, without folds, frames or quantized layers. `moveTo` needs that.
    GraphId wholeGraph_;
    layout::Diagram diagram_;
    Arena<Id<Item>, Item> items_;
    Arena<NodeId, Slot> itemOfNode_;
    Arena<ValueId, Slot> itemOfValue_;
    /// Keyed by item.
    std::unordered_map<int, std::shared_ptr<const Family>> families_;
    std::unordered_map<int, int> itemOfFold_;
    std::set<std::pair<int, int>> linksOfFolds_;
    /// The numbers of released items, by key. Empty except during `moveTo`.
    std::unordered_map<std::uint32_t, int> released_;
};

/// A node's inputs, followed by the values that its bodies capture.
std::vector<ValueId> readsOf(const Model& model, NodeId id);

} // namespace fuselens
