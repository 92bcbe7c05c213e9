// A Patch describes a rewrite that keeps a model's results, as data that can be previewed, checked, and applied by a
// Transaction. It gives existing values new producers, and the nodes that become dead code are removed.
#pragma once

#include "core/model/graph/model.h"

namespace fuselens {

struct Patch {
    /// A value that the patch makes: an index into `values`.
    struct New {
        std::size_t index = 0;
    };
    using Operand = std::variant<ValueId, New>;

    struct NewValue {
        /// Holds the data if this is a new constant rather than a result.
        Facts facts;
        bool isConstant = false;
        /// The existing value that this one stands for, if any. That value keeps its name, readers and facts.
        ValueId redefines;
    };
    struct NewNode {
        /// Without inputs and outputs, which have no ids yet.
        Node node;
        std::vector<Operand> inputs;
        /// An omitted output is a default ValueId.
        std::vector<Operand> outputs;
    };
    struct Move {
        Use use;
        Operand to;
    };

    /// Replaces every use of `from` by an existing value or a new constant.
    struct Forward {
        ValueId from;
        Operand to;
    };

    /// The name of the fusion that made the patch, or "".
    std::string fusion;
    /// The node whose graph, position, module and metadata the new nodes take.
    NodeId site;
    std::vector<NewValue> values;
    /// Producers before readers.
    std::vector<NewNode> nodes;
    /// Readers that stay but get another input.
    std::vector<Move> moves;
    std::optional<Forward> forward;
    /// A body of `site` to inline: its nodes replace `site`, and its outputs replace those of `site`.
    GraphId inlined;
    /// Whether the patch changes no computation at all, so that there is nothing to run and compare.
    bool needsNoCheck = false;
};

/// What applying a patch did.
struct PatchEffect {
    std::vector<NodeId> removed;
    std::vector<NodeId> added;
    /// The nodes that read another value now.
    std::vector<NodeId> rewired;
    /// The values that have a new producer.
    std::vector<ValueId> redefined;
};

/// Whether a patch may forward `from` to `to`. A graph output keeps its name, so then the producer of `to` must be free
/// to produce `from` instead.
bool canForward(const Model& model, ValueId from, ValueId to);

/// The nodes that the patch would remove, readers before producers.
std::vector<NodeId> nodesRemovedBy(const Model& model, const Patch& patch);

/// The branch that an If with a known condition takes, provided that it can be inlined. Otherwise none.
GraphId liveBranchOf(const Model& model, const Node& node);

} // namespace fuselens
