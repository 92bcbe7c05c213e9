#pragma once

#include "core/model/graph/model.h"

namespace fuselens {

/// A model that is being written, which keeps the uses of its values right and nothing else. It is for those who build
/// a model from nothing or make a scratch copy. A user's model changes through a Transaction.
class Draft : public Model {
public:
    explicit Draft(Model model) : Model(std::move(model)) {}
    Draft(std::shared_ptr<const Source> source, std::shared_ptr<const Operators> operators);

    GraphId add(Graph graph);
    ValueId add(Value value);
    /// Makes the node a reader of its inputs and the producer of its outputs.
    NodeId add(Node node);
    void addOutput(GraphId graph, ValueId value);
    /// Takes the node off its inputs' readers. It keeps its id and contents.
    void remove(NodeId id);
    /// Makes a function unknown. Its nodes and values are left to the caller.
    void remove(GraphId function);
    /// Puts the node and its results into the graph of `place`.
    void move(NodeId id, NodeId place);
    /// The node keeps its id. `next` has its graph and its outputs.
    void replace(NodeId id, Node next);
    void setInput(Use use, ValueId value);
    void replaceOutput(NodeId id, ValueId from, ValueId to);
    void setPosition(NodeId id, std::uint32_t position) { editNode(id).position = position; }
    /// Takes the definition off a node, which becomes a plain one of this operator in its domain.
    void undefine(NodeId id, std::string op);
    void rename(ValueId id, std::string name);
    /// For all but its name and its facts.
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
    /// Counts the node in or out.
    void count(const Node& node, int difference);
};

} // namespace fuselens
