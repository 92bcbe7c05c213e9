#pragma once

#include "core/graph/arena.h"
#include "core/graph/facts.h"
#include "core/graph/node.h"

#include <map>

namespace onnx {
class TensorProto;
} // namespace onnx

namespace fuselens {

struct Source;

struct Use {
    NodeId node;
    std::uint32_t input = 0;

    bool operator==(const Use&) const = default;
};

struct Value {
    enum class Kind {
        Result,
        Input,
        Initializer,
        /// Read, but defined nowhere: the model is invalid.
        Undefined,
    };

    /// A label. Identity is the id, since sibling graphs may use one name.
    std::string name;
    Kind kind = Kind::Result;
    GraphId graph;
    NodeId producer;
    /// In no particular order, and including nodes of nested graphs.
    std::vector<Use> uses;
    /// How many graph outputs it is.
    std::uint32_t outputCount = 0;
    Facts facts;
    /// The data of an initializer or a Constant node, or the default of an input.
    TensorPtr stored;
    const onnx::TensorProto* source = nullptr;
    bool added = false;
    bool removed = false;

    bool isRead() const { return !uses.empty() || outputCount > 0; }
    bool isStoredConstant() const { return stored && kind != Kind::Input; }
};

/// The main graph, the body of a node such as If, or a local function.
struct Graph {
    enum class Kind { Main, Body, Function };

    Kind kind = Kind::Main;
    /// A function's name, or the attribute that holds a body.
    std::string name;
    std::string domain;
    std::string overload;
    /// The node that holds a body.
    NodeId owner;
    int opset = 0;
    std::vector<ValueId> inputs;
    std::vector<ValueId> outputs;
    /// What the file listed. Order gives the current nodes.
    std::vector<NodeId> originalNodes;
    /// For a body, the nodes that were added or moved to it since. Like those above, they may have left again.
    std::vector<NodeId> laterNodes;
};

/// One revision of a model. A copy is cheap and independent, so undo keeps copies and background jobs read them.
/// After loading, only patches and assumptions change one.
class Model {
public:
    static constexpr GraphId mainGraph{0};

    /// The named sizes that the user has fixed.
    std::map<std::string, std::int64_t> fixedDims;

    Model() = default;
    explicit Model(std::shared_ptr<const Source> source) : source_(std::move(source)) {}

    const Node& operator[](NodeId id) const { return nodes_[id].node; }
    const Value& operator[](ValueId id) const { return values_[id]; }
    const Graph& operator[](GraphId id) const { return graphs_[id]; }
    const Source& source() const { return *source_; }

    /// The nodes and values that have not been removed, in all graphs.
    auto nodes() const {
        return nodes_.ids() | std::views::filter([this](NodeId id) { return !(*this)[id].removed; });
    }
    auto values() const {
        return values_.ids() | std::views::filter([this](ValueId id) { return !(*this)[id].removed; });
    }
    auto graphs() const { return graphs_.ids(); }
    /// One more than the largest id, for tables indexed by id.
    std::size_t nodeIdLimit() const { return nodes_.size(); }
    std::size_t valueIdLimit() const { return values_.size(); }

    /// The main graph or function that `graph` lies in.
    GraphId rootOf(GraphId graph) const;
    /// The node of `graph` that is `node` or holds it in a body. None if it lies elsewhere.
    NodeId ownerIn(GraphId graph, NodeId node) const;
    /// What is known of each input of the node. An omitted one is null.
    std::vector<const Facts*> inputFacts(const Node& node) const;
    /// The node that gives the value, or null.
    const Node* producerOf(ValueId id) const {
        return id && values_[id].producer ? &(*this)[values_[id].producer] : nullptr;
    }
    /// Whether the id is that of a node or value that this revision has.
    bool has(NodeId id) const { return id.index < nodes_.size() && !(*this)[id].removed; }
    bool has(ValueId id) const { return id.index < values_.size() && !(*this)[id].removed; }
    /// A body goes with the node that holds it.
    bool has(GraphId id) const { return !graphs_[id].owner || has(graphs_[id].owner); }
    /// The current nodes of a body, in no particular order. It takes time in proportion to that body alone.
    std::vector<NodeId> nodesOfBody(GraphId body) const;
    /// Whether it is an Identity, or a Cast to the type that its input has.
    bool passesOn(const Node& node) const;
    /// The local function that the node calls, or none.
    GraphId calledBy(const Node& node) const;
    /// A name for users, also when the node has none.
    std::string label(NodeId id) const;
    std::string label(GraphId id) const;
    /// How often each operator occurs, in all graphs. Constant nodes are data and do not count.
    std::map<std::string, std::size_t> operatorCounts() const;
    std::size_t operatorCount() const;
    /// The lowest standard opset that has every node.
    int requiredOpset() const;

    /// Whether both are revisions of one file under the same assumptions, so that a value has the same facts in both.
    bool sharesFactsWith(const Model& other) const;
    /// The values that have another producer or other readers than in `other`, a model that shares its facts, and the
    /// results of the nodes that read something else. It takes time in proportion to the difference.
    std::vector<ValueId> changesSince(const Model& other) const;

    void setSource(std::shared_ptr<const Source> source) { source_ = std::move(source); }
    /// Only while loading.
    GraphId add(Graph graph);
    ValueId add(Value value) { return values_.add(std::move(value)); }
    /// Makes the node a reader of its inputs and the producer of its outputs.
    NodeId add(Node node);
    /// Takes the node off its inputs' readers. It keeps its id and contents.
    void remove(NodeId id);
    /// Puts the node and its results into the graph of `place`, where that stands.
    void move(NodeId id, NodeId place);
    void setInput(Use use, ValueId value);
    void setOutput(NodeId id, std::size_t index, ValueId value);
    Value& edit(ValueId id) { return values_.edit(id); }
    Graph& edit(GraphId id) { return graphs_.edit(id); }

private:
    struct NodeEntry {
        Node node;
        /// Where each input lists this node among its uses, so that leaving a value of many readers is O(1).
        std::vector<std::uint32_t> useSlots;
    };

    void link(Use use);
    void unlink(Use use);

    std::shared_ptr<const Source> source_;
    Arena<NodeId, NodeEntry> nodes_;
    Arena<ValueId, Value> values_;
    Arena<GraphId, Graph> graphs_;
    /// By domain, name and overload. All revisions share it.
    using Functions = std::map<std::tuple<std::string, std::string, std::string>, GraphId, std::less<>>;
    std::shared_ptr<Functions> functions_ = std::make_shared<Functions>();
};

} // namespace fuselens
