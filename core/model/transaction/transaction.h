#pragma once

#include "core/base/progress.h"
#include "core/model/graph/draft.h"
#include "core/model/transaction/patch.h"

namespace fuselens {

/// What a model held to no purpose, besides nodes.
struct Dropped {
    std::size_t unreadWeights = 0;
    std::size_t equalWeights = 0;
    std::size_t functions = 0;
    std::size_t imports = 0;
    /// Of the weights.
    std::int64_t bytes = 0;

    bool operator==(const Dropped&) const = default;
    Dropped operator+(const Dropped& other) const {
        return {unreadWeights + other.unreadWeights, equalWeights + other.equalWeights, functions + other.functions,
                imports + other.imports, bytes + other.bytes};
    }
};

/// The one way to change a model that has been opened. It takes any number of edits, and keeps uses, positions, facts
/// and names right. Nothing reaches the model before `commit`, so an edit that throws Error loses nothing.
class Transaction {
public:
    explicit Transaction(Model& model) : Transaction(model, &model) {}
    /// For trying edits out. Its `commit` changes nothing.
    static Transaction trialOn(const Model& model) { return {model, nullptr}; }

    /// With the edits so far. What follows from them is there after `settle`.
    const Model& model() const { return draft_; }

    /// A patch, which must have been made for `model()`, keeps all results. So what is known of them stays too.
    PatchEffect apply(const Patch& patch);

    /// Drops the weights, functions and imports that nothing needs, and keeps one of each set of equal weights.
    Dropped sweep(const Progress& progress);
    /// Forgets the facts that patches have kept, for those that a reader of the exported file would find.
    void inferAnew() { isAllStale_ = true; }

    // Promises about how the model is called.
    /// Makes a constant of an input that has a default.
    void freeze(ValueId input);
    void fixDimension(const std::string& name, std::int64_t size);

    // Changes on purpose.
    ValueId addInput(const std::string& name, Facts facts);
    ValueId addConstant(const std::string& name, const TensorPtr& tensor, GraphId graph = Model::mainGraph);
    /// The node names its operator, inputs, attributes and graph. Its results are new values with these names.
    NodeId addNode(Node node, const std::vector<std::string>& results);
    /// Its nodes and outputs come from `addNode` and `setOutputs`.
    GraphId addFunction(const std::string& domain, const std::string& name, const std::vector<std::string>& inputs);
    /// The value must be in the node's scope, and must not follow from the node. The node may gain inputs.
    void setInput(Use use, ValueId value);
    /// Of the main graph. A result among them loses its producer, and an input that is left out must end up unread.
    void setInputs(const std::vector<ValueId>& inputs);
    /// Of the main graph, or of a function that this transaction has added.
    void setOutputs(const std::vector<ValueId>& outputs, GraphId graph = Model::mainGraph);
    void setInputFacts(ValueId input, Facts facts);
    /// Notes the type and rank that a run has shown of a value, so that it can become an input or an output.
    void observe(ValueId value, Facts facts) { draft_.noteEditByHand().observed[value] = std::move(facts); }
    void rename(ValueId value, const std::string& name);
    void renameDimension(const std::string& from, const std::string& to);
    /// `next` differs in its name or its attributes.
    void replace(NodeId id, Node next);
    /// Puts a node of one result behind the value, and all that read the value read that. Its first input is filled in.
    /// An output keeps its name, so then the earlier value gets `name`, and else the new one does.
    NodeId interpose(ValueId value, Node node, const std::string& name);
    /// Gives a stored constant other data.
    void setConstant(ValueId value, const TensorPtr& tensor);
    /// Puts the nodes of local functions in the place of these calls, none of which lies in a function that another
    /// calls. It gives for each new node the one that it is a copy of.
    std::unordered_map<NodeId, NodeId> inlineCalls(const std::vector<NodeId>& calls);
    /// All nodes must have their meaning at this opset.
    void declareOpset(int opset);
    /// An empty text removes the entry.
    void setMetadata(const std::string& key, const std::string& text) { draft_.noteEditByHand().metadata[key] = text; }
    /// From now on, exports declare the shapes that are inferred and not those of the file.
    void outdateDeclarations() { draft_.noteEditByHand().changesShapes = true; }
    /// Removes the nodes that lead to no output.
    void dropUnreadNodes();
    /// The part of `sweep` that leaves the weights alone.
    Dropped dropUnusedDomains();
    void useOperators(std::shared_ptr<const Operators> operators);

    /// Removes what has lost its last reader, and works out the facts that follow from the edits.
    void settle();
    /// Settles, gives the result to the model, and says what differs.
    Changes commit();

private:
    Transaction(const Model& model, Model* target)
        : target_(target), draft_(model), initialGraphCount_(model.graphs().size()) {}

    // These are in patch.cpp.
    void removeNode(NodeId id);
    void detach(ValueId id);
    void forward(ValueId from, ValueId to, PatchEffect& effect);
    void dropIfUnread(ValueId id);

    // These are in sweep.cpp.
    void dropFunctions(Dropped& dropped);
    void mergeEqualWeights(Dropped& dropped, const Progress& progress);

    // This is in inlining.cpp.
    void inlineBranch(const Patch& patch, PatchEffect& effect);

    ValueId addNamedValue(Value value);
    void requireFreeName(GraphId graph, const std::string& name) const;
    void requireInScope(GraphId graph, ValueId value) const;
    void requireOwn(GraphId graph, const std::vector<ValueId>& values) const;
    /// Notes that the readers of the value are not what they were.
    void markProducerStale(ValueId value);
    void markReadersStale(ValueId value);
    void removeUnread();

    Model* target_;
    Draft draft_;
    /// How many graphs there were at the start.
    std::size_t initialGraphCount_;
    /// The nodes whose results need their facts worked out anew.
    std::vector<NodeId> stale_;
    bool isAllStale_ = false;
    bool hasInlined_ = false;
    bool hasFrozen_ = false;
    std::vector<ValueId> mayBeUnread_;
    std::vector<ValueId> droppedInputs_;
};

} // namespace fuselens
