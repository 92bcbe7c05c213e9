#include "core/model/transaction/transaction.h"

#include "core/base/error.h"
#include "core/model/graph/order.h"
#include "core/model/graph/source.h"
#include "core/model/proto/source_protos.h"
#include "core/model/shapes/inference.h"
#include "core/model/transaction/names.h"

#include <algorithm>
#include <unordered_set>
#include <utility>

namespace fuselens {

void Transaction::freeze(ValueId input) {
    draft_.edit(input).kind = Value::Kind::Initializer;
    draft_.editFacts(input) = Facts::of(draft_[input].stored);
    hasFrozen_ = true;
    markReadersStale(input);
}

void Transaction::fixDimension(const std::string& name, std::int64_t size) {
    for (const ValueId input : draft_[Model::mainGraph].inputs)
        if (std::ranges::contains(draft_[input].facts.shape.value_or(Shape()), Dim::named(name))) {
            std::ranges::replace(*draft_.editFacts(input).shape, Dim::named(name), Dim(size));
            markReadersStale(input);
        }
    draft_.noteFixedDim(name, size);
}

ValueId Transaction::addInput(const std::string& name, Facts facts) {
    const ValueId id =
        addNamedValue({.name = name, .kind = Value::Kind::Input, .graph = Model::mainGraph, .facts = std::move(facts)});
    draft_.edit(Model::mainGraph).inputs.push_back(id);
    return id;
}

ValueId Transaction::addConstant(const std::string& name, const TensorPtr& tensor, GraphId graph) {
    const ValueId id = addNamedValue({.name = name,
                                      .kind = Value::Kind::Initializer,
                                      .graph = draft_.rootOf(graph),
                                      .facts = Facts::of(tensor),
                                      .stored = tensor,
                                      .added = true});
    mayBeUnread_.push_back(id);
    return id;
}

NodeId Transaction::addNode(Node node, const std::vector<std::string>& results) {
    node.opset = std::max({node.opset, draft_[node.graph].opset, draft_.operatorOf(node).opset});
    node.position = 0;
    for (const ValueId input : node.inputs) {
        requireInScope(node.graph, input);
        if (const Node* producer = draft_.producerOf(input); producer && producer->graph == node.graph)
            node.position = std::max(node.position, producer->position);
        else if (const NodeId owner = draft_[node.graph].owner; owner && input && isComputedFrom(draft_, input, owner))
            throw Error("reading {} there would close a cycle", quote(draft_[input].name));
    }
    for (const std::string& name : results)
        node.outputs.push_back(addNamedValue({.name = name, .graph = node.graph}));
    const NodeId id = draft_.add(node);
    for (const ValueId input : node.inputs) {
        placeBefore(draft_, input, id);
        markProducerStale(input);
    }
    stale_.push_back(id);
    added_.push_back(id);
    return id;
}

GraphId Transaction::addFunction(const std::string& domain, const std::string& name,
                                 const std::vector<std::string>& inputs) {
    if (domain.empty() || draft_.calledBy({.op = name, .domain = domain}))
        throw Error("a function needs a domain, and a name that is new in it: {}", quote(domain + "." + name));
    const GraphId graph = draft_.add(
        Graph{.kind = Graph::Kind::Function, .name = name, .domain = domain, .opset = draft_[Model::mainGraph].opset});
    for (const std::string& input : inputs) {
        const ValueId id = addNamedValue({.name = input, .kind = Value::Kind::Input, .graph = graph});
        draft_.edit(graph).inputs.push_back(id);
    }
    isAllStale_ = true; // nodes that are there may call it
    return graph;
}

void Transaction::setInput(Use use, ValueId value) {
    if (!draft_.has(use.node))
        throw Error("there is no such input");
    if (use.input >= draft_[use.node].inputs.size()) {
        Node longer = draft_[use.node];
        longer.inputs.resize(use.input + 1);
        draft_.replace(use.node, std::move(longer));
    }
    requireInScope(draft_[use.node].graph, value);
    if (value && isComputedFrom(draft_, value, use.node))
        throw Error("reading {} in {} would close a cycle", quote(draft_[value].name), quote(draft_.label(use.node)));
    const ValueId old = draft_[use.node].inputs[use.input];
    draft_.setInput(use, value);
    draft_.noteEditByHand();
    placeBefore(draft_, value, use.node);
    markProducerStale(old);
    for (const ValueId input : draft_[use.node].inputs)
        markProducerStale(input);
    stale_.push_back(use.node);
    mayBeUnread_.push_back(old);
}

void Transaction::setInputs(const std::vector<ValueId>& inputs) {
    requireOwn(Model::mainGraph, inputs);
    for (const ValueId id : inputs) {
        Value value = draft_[id];
        if (value.kind == Value::Kind::Input)
            continue;
        if (const HandEdits* edits = draft_.handEdits(); edits && edits->observed.contains(id))
            value.facts = edits->observed.at(id);
        if (value.facts.type == ElementType::Unknown || !value.facts.shape)
            throw Error("the type and rank of {} are not known, so it can be no input", quote(value.name));
        if (value.producer) {
            detach(id);
            mayBeUnread_.append_range(draft_[value.producer].outputs);
        }
        draft_.edit(id) = {.name = value.name,
                           .kind = Value::Kind::Input,
                           .graph = value.graph,
                           .outputCount = value.outputCount,
                           .added = value.added};
        draft_.editFacts(id) = {.type = value.facts.type, .shape = value.facts.shape};
        markReadersStale(id);
    }
    const std::unordered_set<ValueId> kept(std::from_range, inputs);
    for (const ValueId id : std::exchange(draft_.edit(Model::mainGraph).inputs, inputs))
        if (!kept.contains(id))
            droppedInputs_.push_back(id);
    draft_.noteEditByHand();
}

void Transaction::setOutputs(const std::vector<ValueId>& outputs, GraphId graph) {
    if (graph != Model::mainGraph && graph.index < initialGraphCount_)
        throw Error("the outputs of {} are fixed by those who read them", draft_.label(graph));
    requireOwn(graph, outputs);
    for (const ValueId id : std::exchange(draft_.edit(graph).outputs, {})) {
        --draft_.edit(id).outputCount;
        mayBeUnread_.push_back(id);
    }
    for (const ValueId id : outputs)
        draft_.addOutput(graph, id);
    draft_.noteEditByHand();
}

void Transaction::setInputFacts(ValueId input, Facts facts) {
    if (!std::ranges::contains(draft_[Model::mainGraph].inputs, input))
        throw Error("{} is no input of the model", quote(draft_[input].name));
    draft_.editFacts(input) = std::move(facts);
    draft_.noteEditByHand();
    markReadersStale(input);
}

void Transaction::rename(ValueId value, const std::string& name) {
    if (draft_.source().refersToGraphElsewhere && !draft_[value].added)
        throw Error("the model's notes for training or quantisation may name {}", quote(draft_[value].name));
    requireFreeName(draft_[value].graph, name);
    draft_.noteEditByHand().firstNames.try_emplace(value, draft_[value].name);
    draft_.rename(value, name);
}

void Transaction::renameDimension(const std::string& from, const std::string& to) {
    for (const ValueId input : draft_[Model::mainGraph].inputs)
        if (draft_[input].facts.shape)
            std::ranges::replace(*draft_.editFacts(input).shape, Dim::named(from), Dim::named(to));
    draft_.noteEditByHand().renamedDims.emplace_back(from, to);
    isAllStale_ = true;
}

void Transaction::replace(NodeId id, Node next) {
    draft_.replace(id, std::move(next));
    draft_.noteEditByHand();
    stale_.push_back(id);
}

NodeId Transaction::interpose(ValueId value, Node node, const std::string& name) {
    const Value old = draft_[value];
    if (old.outputCount > 0 && (!old.producer || old.stored))
        throw Error("{} is an output that no node computes", quote(old.name));
    const std::vector<Use> readers = draft_.usesOf(value);
    node.inputs.resize(std::max(node.inputs.size(), 1UZ));
    node.inputs.front() = value;
    node.graph = old.graph;
    const NodeId id = addNode(std::move(node), {name});
    const ValueId fresh = draft_[id].output(0);
    if (old.outputCount == 0) {
        for (const Use use : readers) {
            draft_.setInput(use, fresh);
            placeBefore(draft_, fresh, use.node);
            stale_.push_back(use.node);
        }
        return id;
    }
    draft_.replaceOutput(old.producer, value, fresh);
    draft_.replaceOutput(id, fresh, value);
    draft_.setInput({id, 0}, fresh);
    for (const Use use : readers)
        placeBefore(draft_, value, use.node);
    for (const NodeId owner : draft_.ownersReturning(value))
        placeBefore(draft_, value, owner);
    stale_.push_back(old.producer);
    return id;
}

void Transaction::setConstant(ValueId value, const TensorPtr& tensor) {
    if (const NodeId constant = draft_[value].producer)
        draft_.remove(constant);
    Value& changed = draft_.edit(value);
    changed.kind = Value::Kind::Initializer;
    changed.producer = {};
    changed.stored = tensor;
    changed.source = nullptr;
    changed.added = true;
    draft_.editFacts(value) = Facts::of(tensor);
    draft_.noteEditByHand();
    markReadersStale(value);
}

void Transaction::declareOpset(int opset) {
    draft_.setOpset(opset);
    draft_.noteEditByHand().setsOpset = true;
    isAllStale_ = true;
}

void Transaction::dropUnreadNodes() {
    for (const ValueId id : draft_.values())
        if (draft_[id].graph == Model::mainGraph && !draft_.isRead(id))
            mayBeUnread_.push_back(id);
    removeUnread();
}

void Transaction::useOperators(std::shared_ptr<const Operators> operators) {
    isAllStale_ |= operators != draft_.operators();
    draft_.setOperators(std::move(operators));
}

void Transaction::settle() {
    removeUnread();
    putAddedNodesInModules();
    for (const ValueId id : std::exchange(droppedInputs_, {})) {
        if (draft_.isRead(id))
            throw Error("{} is still read, so it must stay an input", quote(draft_[id].name));
        draft_.edit(id).removed = true;
    }
    if (std::exchange(hasFrozen_, false))
        std::erase_if(draft_.edit(Model::mainGraph).inputs,
                      [this](ValueId id) { return draft_[id].isStoredConstant(); });
    if (std::exchange(hasInlined_, false))
        nameApart(draft_);
    std::erase_if(stale_, [this](NodeId id) { return !draft_.has(id); });
    if (std::exchange(isAllStale_, false))
        inferFacts(draft_);
    else if (!stale_.empty())
        updateFacts(draft_, stale_);
    stale_.clear();
}

Changes Transaction::commit() {
    settle();
    return target_ ? draft_.changesSince(std::exchange(*target_, draft_)) : Changes();
}

ValueId Transaction::addNamedValue(Value value) {
    requireFreeName(value.graph, value.name);
    draft_.noteEditByHand();
    return draft_.add(std::move(value));
}

void Transaction::requireFreeName(GraphId graph, const std::string& name) const {
    if (name.empty())
        throw Error("a value needs a name");
    for (const ValueId id : draft_.valuesNamed(name))
        if (draft_.rootOf(draft_[id].graph) == draft_.rootOf(graph))
            throw Error("there is a value {} already", quote(name));
}

void Transaction::requireInScope(GraphId graph, ValueId value) const {
    if (!value)
        return;
    if (!draft_.has(value))
        throw Error("the model has no such value");
    for (GraphId scope = graph; scope != draft_[value].graph; scope = draft_[draft_[scope].owner].graph)
        if (!draft_[scope].owner)
            throw Error("{} is not known in the {}", quote(draft_[value].name), draft_.label(graph));
}

void Transaction::requireOwn(GraphId graph, const std::vector<ValueId>& values) const {
    std::unordered_set<ValueId> seen;
    for (const ValueId id : values) {
        if (!draft_.has(id) || draft_[id].graph != graph)
            throw Error("the {} has no such value", draft_.label(graph));
        if (!seen.insert(id).second)
            throw Error("{} is listed twice", quote(draft_[id].name));
    }
}

/// For a value whose readers have changed. A Reshape may learn its width from them, and an unknown operator its type.
void Transaction::markProducerStale(ValueId value) {
    if (const Node* producer = draft_.producerOf(value);
        producer && (producer->is("Reshape") || (!producer->domain.empty() && !draft_.operatorOf(*producer).shapeRule)))
        stale_.push_back(draft_[value].producer);
}

void Transaction::markReadersStale(ValueId value) {
    stale_.append_range(dependentsOf(draft_, value));
}

/// This waits for `settle`, since a node that reads a weight or a graph input has no neighbour until it is read.
void Transaction::putAddedNodesInModules() {
    std::erase_if(added_, [this](NodeId id) { return !draft_.has(id); });
    std::unordered_set<NodeId> waiting(std::from_range, added_);
    const auto join = [&](NodeId id, NodeId neighbour) {
        if (!neighbour || draft_[neighbour].graph != draft_[id].graph || draft_[neighbour].is("Constant") ||
            waiting.contains(neighbour) || waiting.erase(id) == 0)
            return;
        Node node = draft_[id];
        inheritMetadata(node, draft_[neighbour]);
        // The result's name keeps the node's name apart from those that recipes may refer to.
        if (const std::string module = modulePrefixOf(draft_[neighbour].name); node.name.empty() && !module.empty()) {
            const std::string& result = node.output(0) ? draft_[node.output(0)].name : node.op;
            node.name = module + result.substr(modulePrefixOf(result).size());
        }
        draft_.replace(id, std::move(node));
    };
    for (const NodeId id : added_)
        if (const ValueId input = draft_[id].input(0))
            join(id, draft_[input].producer);
    for (const NodeId id : std::exchange(added_, {}) | std::views::reverse)
        if (const ValueId result = draft_[id].output(0); result && !draft_.usesOf(result).empty())
            join(id, std::ranges::min(draft_.usesOf(result), {}, &Use::node).node);
}

void Transaction::removeUnread() {
    const auto isRead = [this](ValueId id) { return id && draft_.isRead(id); };
    for (const ValueId id : std::exchange(mayBeUnread_, {})) {
        if (!draft_.has(id))
            continue;
        dropIfUnread(id);
        if (const Node* producer = draft_.producerOf(id); producer && std::ranges::none_of(producer->outputs, isRead))
            for (const NodeId unread : nodesRemovedBy(draft_, {.site = draft_[id].producer})) {
                removeNode(unread);
                for (const ValueId input : draft_[unread].inputs)
                    markProducerStale(input);
            }
    }
}

} // namespace fuselens
