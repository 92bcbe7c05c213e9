// What a picture of a graph shows, before any geometry.
#pragma once

#include "core/inspect/viewpoint.h"
#include "core/layout/diagram.h"

#include <set>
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
        /// What an input or output stands for, or a node's first output.
        ValueId value;
        int module = 0;
    };

    /// Empty. Items are added producers first, and a value that is read before it is given becomes an input.
    explicit Outline(Model model = {}) : model_(std::move(model)) {}
    Outline(Model shown, const Viewpoint& viewpoint);

    /// Constants among the `reads` get no link.
    void addNode(NodeId id, const std::vector<ValueId>& reads, int fold = 0);
    void addOutput(ValueId value);

    /// Goes over to another revision, at a cost that follows the difference. Items keep their numbers. Gives those that
    /// are new, gone or different in any way, sorted; or nothing, and stays as it is, if a new outline is needed.
    std::optional<std::vector<int>> moveTo(const Model& next);

    /// The key of the item that gives the value, unless that is a fold or has an earlier output.
    static std::uint32_t keyOf(ValueId value) { return 4 * value.index; }

    const Model& model() const { return model_; }
    /// Its boxes have the numbers of the items, and its links carry the ids of values.
    const layout::Diagram& diagram() const { return diagram_; }
    const Item& operator[](int item) const { return items_[{static_cast<std::uint32_t>(item)}]; }
    /// -1 if there is none.
    int itemOf(NodeId node) const { return itemOfNode_.get(node).item; }
    int itemOf(ValueId value) const { return itemOfValue_.get(value).item; }
    /// The item's node, or all those in a fold.
    std::vector<NodeId> nodesOf(int item) const;
    /// Null unless something may be folded.
    const Modules* modules() const { return modules_.get(); }

private:
    struct Slot {
        int item = -1;
    };
    struct Fold {
        int item = -1;
        std::vector<NodeId> nodes;
    };

    int addItem(const Item& item);
    int giverOf(ValueId value);
    /// Whether the node has a card, which one that just holds a constant does not.
    bool isDrawn(NodeId id) const;
    void place(NodeId id, int fold);
    void connect(int reader, std::span<const ValueId> reads);
    void link(layout::Link link);
    /// Takes the item off its node and values, and leaves its number to the next item with its key.
    void vacate(int item);

    Model model_;
    /// None unless all of one graph is shown, unfolded.
    GraphId wholeGraph_;
    layout::Diagram diagram_;
    Arena<Id<Item>, Item> items_;
    Arena<NodeId, Slot> itemOfNode_;
    Arena<ValueId, Slot> itemOfValue_;
    std::shared_ptr<const Modules> modules_;
    /// By module.
    std::unordered_map<int, Fold> folds_;
    std::set<std::pair<int, int>> linksOfFolds_;
    /// By key. Empty except during `moveTo`.
    std::unordered_map<std::uint32_t, int> vacant_;
};

} // namespace fuselens
