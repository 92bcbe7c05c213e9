// One read-only revision of a model: its graphs, nodes and values. A copy is cheap and independent, so undo keeps
// copies and background jobs read them. A Transaction makes the next revision.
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

    /// Only a label: the id identifies a value, since sibling graphs may use the same name.
    std::string name;
    Kind kind = Kind::Result;
    GraphId graph;
    NodeId producer;
    /// How many times the value is listed as a graph output.
    std::uint32_t outputCount = 0;
    Facts facts;
    /// The data of an initializer or a Constant node, or the default of an input.
    TensorPtr stored;
    const onnx::TensorProto* source = nullptr;
    bool added = false;
    /// For a value that a fusion added: the result of that match, or that result's own `madeFor` if it has one.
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
    /// The attribute names of a function that was added after loading.
    std::vector<std::string> attributes;
    bool removed = false;
};

/// What the user's edits have changed besides nodes and values. An export needs this to update the file's declarations.
struct HandEdits {
    /// Whether the shapes that the file declares may no longer hold.
    bool changesShapes = false;
    bool setsOpset = false;
    /// The original name of each renamed value.
    std::map<ValueId, std::string> firstNames;
    /// The types and ranks seen in a run, for values where inference finds none.
    std::map<ValueId, Facts> observed;
    /// The old and new name of each renamed dynamic axis, in the order of the edits.
    std::vector<std::pair<std::string, std::string>> renamedDims;
    /// An entry with an empty text has been removed.
    std::map<std::string, std::string> metadata;

    /// The current name of a dynamic axis that the file calls `name`.
    std::string dimensionNow(std::string name) const {
        for (const auto& [from, to] : renamedDims)
            if (name == from)
                name = to;
        return name;
    }
};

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
    /// Null unless the model has been edited by hand.
    const HandEdits* handEdits() const { return handEdits_.get(); }

    /// The opset imports of the file that were dropped as unused.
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
    /// A body counts as removed once its node is.
    bool has(GraphId id) const {
        return id.index < graphs_.size() && !(*this)[id].removed && (!(*this)[id].owner || has((*this)[id].owner));
    }

    /// Where the value is read, in no particular order, and including nodes of nested graphs.
    const std::vector<Use>& usesOf(ValueId id) const { return read(PieceKind::Readers, values_, id).uses; }
    /// Unlike `usesOf`, this does not log the readers as read for a small `count`, so fewer cached results expire.
    bool hasMoreUsesThan(ValueId id, std::int64_t count) const;
    /// The value's only use, if it is no output, and a node of its own graph computes something from it.
    std::optional<Use> soleUseOf(ValueId id) const;
    /// Whether a node reads the value, or the value is a graph output.
    bool isRead(ValueId id) const { return hasMoreUsesThan(id, 0) || (*this)[id].outputCount > 0; }
    /// The node that gives the value, or null.
    const Node* producerOf(ValueId id) const {
        return id && (*this)[id].producer ? &(*this)[(*this)[id].producer] : nullptr;
    }
    /// The values of this name in all graphs, sorted by id.
    std::vector<ValueId> valuesNamed(std::string_view name) const;
    /// Whether a loaded value has the name. Removed ones count, so that a stale mention never describes a new value.
    bool fileHasName(std::string_view name) const;
    /// The main graph or function that `graph` lies in.
    GraphId rootOf(GraphId graph) const;
    /// The node of `graph` that is `node` or contains it in a nested body. None if `node` lies outside `graph`.
    NodeId ownerIn(GraphId graph, NodeId node) const;
    /// The current nodes of a body, in no particular order. It takes time in proportion to that body alone.
    std::vector<NodeId> nodesOfBody(GraphId body) const;
    /// Like `nodesOfBody`, but includes nested bodies.
    std::vector<NodeId> nodesWithin(GraphId body) const;
    /// The values of the node's own graph that its bodies read, at any depth, sorted by id.
    std::vector<ValueId> capturesOf(NodeId id) const;
    /// The nodes, such as an If, with a body that returns this outer value directly. `usesOf` does not list them.
    std::vector<NodeId> ownersReturning(ValueId id) const;
    /// What is known of each input of the node. An omitted one is null.
    std::vector<const Facts*> inputFacts(const Node& node) const;
    /// Whether the node is an Identity, or a Cast to the type that its input already has.
    bool isPassThrough(const Node& node) const;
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

    /// The differences from an earlier or later revision, found in time proportional to their number.
    Changes changesSince(const Model& other) const;
    /// A stamp is a version number. Each write gives a new one, which is unique across all revisions of all models.
    std::uint64_t stampOf(NodeId id) const { return nodes_[id].stamp; }
    std::uint64_t stampOf(ValueId id) const { return values_[id].stamp; }
    /// A hash of the stamps of these pieces.
    std::uint64_t stampOf(const std::vector<Piece>& pieces) const;
    /// A stamp that changes whenever `Draft::editFacts` is called for any value.
    std::uint64_t factsStamp() const { return factsStamp_; }
    /// A copy that records in `log` which pieces of it are read. A null `log` turns recording off.
    Model loggingTo(ReadLog* log) const;

protected:
    /// Below this number of readers, gaining or losing one counts as a change to the value itself.
    static constexpr std::int64_t fewReaders = 8;

    struct NodeEntry {
        Node node;
        /// This node's index in the use list of each input, so that dropping a use takes constant time.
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
        /// For a body, every node that has ever been in it.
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
    /// Null until a function is added.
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

/// The total number and size of the elements that a model stores.
struct Parameters {
    std::uint64_t count = 0;
    std::uint64_t bytes = 0;

    static Parameters of(const Model& model);
};

} // namespace fuselens
