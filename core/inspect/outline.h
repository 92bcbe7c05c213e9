// What a picture of a graph shows, before any geometry.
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
    struct Link {
        int from = 0;
        int to = 0;
        ValueId value;
    };

    /// Empty. Items are added producers first, and a value that is read before it is given becomes an input.
    explicit Outline(const Model& model);
    Outline(const Model& model, const Viewpoint& viewpoint);

    /// Constants among the `reads` get no link.
    void addNode(NodeId id, const std::vector<ValueId>& reads, int fold = 0);
    void addOutput(ValueId value);

    /// The key of the item that gives the value, unless that is a fold or has an earlier output.
    static std::uint32_t keyOf(ValueId value) { return 4 * value.index; }

    std::vector<Item> items;
    std::vector<Link> links;
    /// By id, or -1.
    std::vector<int> itemOfNode;
    std::vector<int> itemOfValue;
    /// Null unless something may be folded.
    std::shared_ptr<const Modules> modules;

private:
    int giverOf(ValueId value);
    void dropRepeatedLinks();

    const Model* model_;
    std::unordered_map<int, int> itemOfFold_;
};

} // namespace fuselens
