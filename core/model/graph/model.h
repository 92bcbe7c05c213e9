#pragma once

#include "core/model/graph/arena.h"
#include "core/model/graph/changes.h"
#include "core/model/graph/facts.h"
#include "core/model/graph/name_index.h"
#include "core/model/graph/operator.h"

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
    /// How many graph outputs it is.
    std::uint32_t outputCount = 0;
    Facts facts;
    /// The data of an initializer or a Constant node, or the default of an input.
    TensorPtr stored;
    const onnx::TensorProto* source = nullptr;
    bool added = false;
    /// For a value that a fusion has made: the value at which that match ended, or the one that this was made for in
    /// turn.
    ValueId madeFor;
    bool removed = false;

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
    /// Of a function that the file does not have.
    std::vector<std::string> attributes;
    bool removed = false;
};

/// What edits by hand have made of the parts of a file that are neither nodes nor values.
struct HandEdits {
    /// Whether the shapes that the file declares may no longer hold.
    bool changesShapes = false;
    bool setsOpset = false;
    /// What each renamed value was called at first.
    std::map<ValueId, std::string> firstNames;
    /// The type and rank that a run has shown, of values for which inference finds none.
    std::map<ValueId, Facts> observed;
    /// From one name to the next, in order.
    std::vector<std::pair<std::string, std::string>> renamedDims;
    /// An entry with an empty text has been removed.
    std::map<std::string, std::string> metadata;

    /// What a dimension of the file is called now.
    std::string dimensionNow(std::string name) const {
        for (const auto& [from, to] : renamedDims)
            if (name == from)
                name = to;
        return name;
    }
};

/// One revision of a model, for reading. A copy is cheap and independent, so undo keeps copies and background jobs
/// read them. A Transaction makes the next revision.
class Model {
public:
    static constexpr GraphId mainGraph{0};

    const Node& operator[](NodeId id) const { return read(PieceKind::Node, nodes_, id).node; }
    const Value& operator[](ValueId id) const { return read(PieceKind::Value, values_, id).value; }
    const Graph& operator[](GraphId id) const { return read(PieceKind::Graph, graphs_, id).graph; }
    const Source& source() const { return *source_; }
    const std::shared_ptr<const Operators>& operators() const { return operators_; }
    const Operator& operatorOf(const Node& node) const { return operators_->of(node); }
    /// The named sizes that the user has fixed.
    const std::map<std::string, std::int64_t>& fixedDims() const { return fixedDims_; }
    /// Null unless it has been edited by hand.
    const HandEdits* handEdits() const { return handEdits_.get(); }

    /// The domains that the file imports, and that nothing needs.
    const std::vector<std::string>& droppedImports() const { return droppedImports_; }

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
    /// Whether the id is that of a node or value that this revision has.
    bool has(NodeId id) const { return id.index < nodes_.size() && !(*this)[id].removed; }
    bool has(ValueId id) const { return id.index < values_.size() && !(*this)[id].removed; }
    /// A body goes with the node that holds it.
    bool has(GraphId id) const {
        return id.index < graphs_.size() && !(*this)[id].removed && (!(*this)[id].owner || has((*this)[id].owner));
    }

    /// Where the value is read, in no particular order, and including nodes of nested graphs.
    const std::vector<Use>& usesOf(ValueId id) const { return read(PieceKind::Readers, values_, id).uses; }
    /// Unlike `usesOf`, this does not make its caller depend on each reader of a value that has many.
    bool hasMoreUsesThan(ValueId id, std::int64_t count) const;
    /// Whether a node reads it, or it is an output.
    bool isRead(ValueId id) const { return hasMoreUsesThan(id, 0) || (*this)[id].outputCount > 0; }
    /// The node that gives the value, or null.
    const Node* producerOf(ValueId id) const {
        return id && (*this)[id].producer ? &(*this)[(*this)[id].producer] : nullptr;
    }
    /// In any graph, by id.
    std::vector<ValueId> valuesNamed(std::string_view name) const;
    /// Whether a value of the file has the name. Removed ones count, since a stale mention must not describe a new
    /// value.
    bool fileHasName(std::string_view name) const;
    /// The main graph or function that `graph` lies in.
    GraphId rootOf(GraphId graph) const;
    /// The node of `graph` that is `node` or holds it in a body. None if it lies elsewhere.
    NodeId ownerIn(GraphId graph, NodeId node) const;
    /// The current nodes of a body, in no particular order. It takes time in proportion to that body alone.
    std::vector<NodeId> nodesOfBody(GraphId body) const;
    /// The same with those of the bodies in it.
    std::vector<NodeId> nodesWithin(GraphId body) const;
    /// The values of the node's own graph that its bodies read, at any depth, by id.
    std::vector<ValueId> capturesOf(NodeId id) const;
    /// The nodes with a body that gives this value from outside, which it can do without reading it.
    std::vector<NodeId> ownersGiving(ValueId id) const;
    /// What is known of each input of the node. An omitted one is null.
    std::vector<const Facts*> inputFacts(const Node& node) const;
    /// Whether it is an Identity, or a Cast to the type that its input has.
    bool passesOn(const Node& node) const;
    /// The local function that the node calls, or none.
    GraphId calledBy(const Node& node) const;
    /// A name for users, also when the node has none.
    std::string label(NodeId id) const;
    std::string label(GraphId id) const;
    /// How often each operator occurs, in all graphs. Constant nodes are data and do not count.
    std::map<std::string, std::size_t> operatorCounts() const;
    std::size_t operatorCount() const { return operatorCount_; }
    /// The lowest standard opset that has every node.
    int requiredOpset() const;

    /// How this differs from an earlier or later revision. It takes time in proportion to the difference.
    Changes changesSince(const Model& other) const;
    /// Each changes whenever the node or the value does, and no other has it in any revision of any model.
    std::uint64_t stampOf(NodeId id) const { return nodes_[id].stamp; }
    std::uint64_t stampOf(ValueId id) const { return values_[id].stamp; }
    /// The same for all of these pieces together.
    std::uint64_t stampOf(const std::vector<Piece>& pieces) const;
    /// Equal for revisions in which a value has the same facts.
    std::uint64_t factsStamp() const { return factsStamp_; }
    /// A copy that notes in `log`, unless that is null, which pieces of it are read.
    Model loggingTo(ReadLog* log) const;

protected:
    /// Up to this number of readers, one more or less is a change to the value itself.
    static constexpr std::int64_t fewReaders = 8;

    // Each write gives the piece a stamp that no other has, in any revision.
    struct NodeEntry {
        Node node;
        /// Where each input lists this node among its uses, so that leaving a value of many readers is O(1).
        std::vector<std::uint32_t> useSlots;
        std::uint64_t stamp = 0;
    };
    struct ValueEntry {
        Value value;
        std::vector<Use> uses;
        /// The bodies, other than its own graph, that have had it as an output.
        std::vector<GraphId> returnedBy;
        std::uint64_t stamp = 0;
        std::uint64_t usesStamp = 0;
    };
    struct GraphEntry {
        Graph graph;
        /// Of a body, all that have ever been in it.
        std::vector<NodeId> nodes;
        std::uint64_t stamp = 0;
        std::uint64_t nodesStamp = 0;
    };
    /// By domain, name and overload.
    using Functions = std::map<std::tuple<std::string, std::string, std::string>, GraphId, std::less<>>;

    template <typename IdType, typename Entry>
    const Entry& read(PieceKind kind, const Arena<IdType, Entry>& arena, IdType id) const {
        if (log_)
            log_->note(pieceOf(kind, id.index));
        return arena[id];
    }

    std::shared_ptr<const Source> source_;
    std::shared_ptr<const Operators> operators_ = Operators::builtIn();
    Arena<NodeId, NodeEntry> nodes_;
    Arena<ValueId, ValueEntry> values_;
    Arena<GraphId, GraphEntry> graphs_;
    NameIndex names_;
    /// Null while there is none.
    std::shared_ptr<Functions> functions_;
    std::map<std::string, std::int64_t> fixedDims_;
    std::vector<std::string> droppedImports_;
    std::size_t operatorCount_ = 0;
    /// How many nodes need each opset beyond the main graph's.
    std::map<int, std::size_t> laterOpsets_;
    std::uint64_t factsStamp_ = 0;
    std::shared_ptr<HandEdits> handEdits_;
    ReadLog* log_ = nullptr;
};

/// The stored tensors of a model together.
struct Parameters {
    std::uint64_t count = 0;
    std::uint64_t bytes = 0;

    static Parameters of(const Model& model);
};

} // namespace fuselens
