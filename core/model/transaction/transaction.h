// The one way to change a model that has been opened. A Transaction takes any number of edits, and keeps use lists,
// positions, facts and names right. The model is untouched until `commit`, so an edit that throws Error loses nothing.
#pragma once

#include "core/base/progress.h"
#include "core/model/graph/draft.h"
#include "core/model/transaction/patch.h"

namespace fuselens {

/// Counts what `Transaction::sweep` has dropped.
struct Dropped {
    std::size_t unreadWeights = 0;
    std::size_t equalWeights = 0;
    std::size_t functions = 0;
    std::size_t imports = 0;
    /// The size of the dropped weights.
    std::int64_t bytes = 0;

    bool operator==(const Dropped&) const = default;
    Dropped operator+(const Dropped& other) const {
        return {unreadWeights + other.unreadWeights, equalWeights + other.equalWeights, functions + other.functions,
                imports + other.imports, bytes + other.bytes};
    }
};

class Transaction {
public:
    explicit Transaction(Model& model) : Transaction(model, &model) {}
    /// For trying edits out. Its `commit` changes nothing.
    static Transaction trialOn(const Model& model) { return {model, nullptr}; }

    /// The model with the edits so far. Dead code and facts are up to date only after `settle`.
    const Model& model() const { return draft_; }

    /// Applies a patch that was made for `model()`. A patch keeps all results, so their facts are kept too.
    PatchEffect apply(const Patch& patch);

    /// Drops the weights, functions and imports that nothing needs, and keeps one of each set of equal weights.
    Dropped sweep(const Progress& progress);
    /// Makes `settle` forget the facts that patches kept, and infer all anew, as a reader of the export would.
    void reinferAllFacts() { isAllStale_ = true; }

    // Promises about how the model is called.
    /// Makes a constant of an input that has a default.
    void freeze(ValueId input);
    void fixDimension(const std::string& name, std::int64_t size);

    // Edits that may change what the model computes.
    ValueId addInput(const std::string& name, Facts facts);
    ValueId addConstant(const std::string& name, const TensorPtr& tensor, GraphId graph = Model::mainGraph);
    /// `node` gives the operator, inputs, attributes and graph. Its outputs are new values with the names in `results`.
    /// The node joins the module of the node before it, or else of the one after it, and gets that node's metadata.
    NodeId addNode(Node node, const std::vector<std::string>& results);
    /// Adds an empty local function, to be filled by `addNode` and `setOutputs`.
    GraphId addFunction(const std::string& domain, const std::string& name, const std::vector<std::string>& inputs);
    /// The value must be in the node's scope, and must not depend on the node. The node may gain inputs.
    void setInput(Use use, ValueId value);
    /// Sets the main graph's inputs. A computed value loses its producer, and an input left out must end up unread.
    void setInputs(const std::vector<ValueId>& inputs);
    /// Sets the outputs of the main graph, or of a function that this transaction has added.
    void setOutputs(const std::vector<ValueId>& outputs, GraphId graph = Model::mainGraph);
    void setInputFacts(ValueId input, Facts facts);
    /// Notes the type and rank that a run has shown of a value, so that it can become an input or an output.
    void observe(ValueId value, Facts facts) { draft_.noteEditByHand().observed[value] = std::move(facts); }
    void rename(ValueId value, const std::string& name);
    void renameDimension(const std::string& from, const std::string& to);
    /// `next` may differ only in its name and attributes.
    void replace(NodeId id, Node next);
    /// Inserts a single-output node between `value` and its readers, with `value` as its first input. The node's output
    /// is called `name`, unless `value` is a graph output: then the node produces that, and its input is called `name`.
    NodeId interpose(ValueId value, Node node, const std::string& name);
    /// Gives a stored constant other data.
    void setConstant(ValueId value, const TensorPtr& tensor);
    /// Inlines these calls of local functions. None may lie in a function that another of them calls. Returns, for each
    /// new node, the node that it is a copy of.
    std::unordered_map<NodeId, NodeId> inlineCalls(const std::vector<NodeId>& calls);
    /// Relabels the model with this opset, and converts nothing. Every node must already be valid at this opset.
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

    /// Removes dead code, and updates the facts that the edits affect.
    void settle();
    /// Settles, stores the result in the model, and returns what has changed.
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
    void markProducerStale(ValueId value);
    void markReadersStale(ValueId value);
    void removeUnread();
    void putAddedNodesInModules();

    Model* target_;
    Draft draft_;
    std::size_t initialGraphCount_;
    /// The nodes whose facts must be inferred again.
    std::vector<NodeId> stale_;
    /// The nodes from `addNode` that have yet to join a module.
    std::vector<NodeId> added_;
    bool isAllStale_ = false;
    bool hasInlined_ = false;
    bool hasFrozen_ = false;
    std::vector<ValueId> mayBeUnread_;
    std::vector<ValueId> droppedInputs_;
};

} // namespace fuselens
