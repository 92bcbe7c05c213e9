// A writable model that maintains use lists, but not node order, facts or unique names. It is for building a model from
// nothing, and for scratch copies. A user's model changes through a Transaction.
#pragma once

#include "core/model/graph/model.h"

namespace fuselens {

class Draft : public Model {
public:
    explicit Draft(Model model) : Model(std::move(model)) {}
    Draft(std::shared_ptr<const Source> source, std::shared_ptr<const Operators> operators);

    GraphId add(Graph graph);
    ValueId add(Value value);
    /// Makes the node a reader of its inputs and the producer of its outputs.
    NodeId add(Node node);
    void addOutput(GraphId graph, ValueId value);
    /// Marks the node as removed and drops its uses. Its id and contents stay readable.
    void remove(NodeId id);
    /// Removes a local function. The caller must remove its nodes and values.
    void remove(GraphId function);
    /// Puts the node and its results into the graph of `place`.
    void move(NodeId id, NodeId place);
    /// Replaces a node under the same id. `next` must have the same graph and outputs.
    void replace(NodeId id, Node next);
    void setInput(Use use, ValueId value);
    void replaceOutput(NodeId id, ValueId from, ValueId to);
    void setPosition(NodeId id, std::uint32_t position) { editNode(id).position = position; }
    /// Drops a node's Definition, and makes it a plain `op` node of its domain.
    void undefine(NodeId id, std::string op);
    void rename(ValueId id, std::string name);
    /// Use `rename` to change the name, and `editFacts` to change the facts.
    Value& edit(ValueId id);
    Facts& editFacts(ValueId id);
    Graph& edit(GraphId id);

    void setSource(std::shared_ptr<const Source> source) { source_ = std::move(source); }
    void setOperators(std::shared_ptr<const Operators> operators) { operators_ = std::move(operators); }
    void noteFixedDim(const std::string& name, std::int64_t size) { fixedDims_[name] = size; }
    void dropImport(const std::string& domain) { droppedImports_.push_back(domain); }
    HandEdits& noteEditByHand() { return unshared(handEdits_); }
    /// Declares every graph and node to be of this opset.
    void setOpset(int opset);

private:
    Node& editNode(NodeId id);
    std::vector<Use>& editUses(ValueId id);
    void link(Use use);
    void unlink(Use use);
    void listInBody(NodeId id);
    /// Updates the counts of operators and opsets for a node that is added (1) or removed (-1).
    void count(const Node& node, int difference);
};

} // namespace fuselens
