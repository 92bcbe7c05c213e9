#pragma once

#include "core/model/graph/model.h"

namespace fuselens {

/// A change that keeps the results of a model, as data, for a Transaction to apply. It gives existing values new
/// producers; what nothing reads afterwards goes.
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
        /// The value that this one takes over, with its name, readers and facts.
        ValueId redefines;
    };
    struct NewNode {
        /// Without inputs and outputs, which have no ids yet.
        Node node;
        std::vector<Operand> inputs;
        /// An omitted one is a ValueId that names nothing.
        std::vector<Operand> outputs;
    };
    struct Move {
        Use use;
        Operand to;
    };

    /// A value that gives way to one that is there already, or to a new constant.
    struct Forward {
        ValueId from;
        Operand to;
    };

    /// Empty if no fusion has made it.
    std::string fusion;
    /// The node whose graph, place and name the new nodes take.
    NodeId site;
    std::vector<NewValue> values;
    /// Producers before readers.
    std::vector<NewNode> nodes;
    /// Readers that stay but get another input.
    std::vector<Move> moves;
    std::optional<Forward> forward;
    /// A body of `site` whose nodes take the place of that, and whose outputs take the place of its results.
    GraphId inlined;
    /// Whether it changes no computation at all, so that there is nothing to run and compare.
    bool isEvident = false;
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

/// Whether a patch may forward `from` to `to`. An output keeps its name, so then `to`'s producer must be free to take
/// it.
bool canForward(const Model& model, ValueId from, ValueId to);

/// The nodes that the patch would remove, readers before producers.
std::vector<NodeId> nodesRemovedBy(const Model& model, const Patch& patch);

/// The branch that the node always takes, if it is an If and that branch can stand in its place. Else none.
GraphId liveBranchOf(const Model& model, const Node& node);

} // namespace fuselens
