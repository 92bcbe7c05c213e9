#include "core/model/graph/model.h"

#include "core/base/hash.h"
#include "core/base/sort_unique.h"
#include "core/base/text.h"

#include <algorithm>

namespace fuselens {

std::optional<Use> Model::soleUseOf(ValueId id) const {
    if (!id || usesOf(id).size() != 1 || (*this)[id].outputCount > 0)
        return {};
    const Use use = usesOf(id).front();
    const Node& reader = (*this)[use.node];
    return reader.graph == (*this)[id].graph && reader.output(0) ? std::optional(use) : std::nullopt;
}

bool Model::hasMoreUsesThan(ValueId id, std::int64_t count) const {
    return std::ssize(read(count < fewReaders ? PieceKind::Value : PieceKind::Readers, values_, id).uses) > count;
}

std::vector<ValueId> Model::valuesNamed(std::string_view name) const {
    std::vector<ValueId> found = names_.candidates(name);
    std::erase_if(found, [&](ValueId id) { return !has(id) || (*this)[id].name != name; });
    sortUnique(found);
    return found;
}

bool Model::fileHasName(std::string_view name) const {
    return std::ranges::any_of(names_.candidates(name),
                               [&](ValueId id) { return !(*this)[id].added && (*this)[id].name == name; });
}

GraphId Model::rootOf(GraphId graph) const {
    while (const NodeId owner = (*this)[graph].owner)
        graph = (*this)[owner].graph;
    return graph;
}

NodeId Model::ownerIn(GraphId graph, NodeId node) const {
    while (node && (*this)[node].graph != graph)
        node = (*this)[(*this)[node].graph].owner;
    return node;
}

std::vector<NodeId> Model::nodesOfBody(GraphId body) const {
    std::vector<NodeId> found = read(PieceKind::NodesOfBody, graphs_, body).nodes;
    std::erase_if(found, [&](NodeId id) { return !has(id) || (*this)[id].graph != body; });
    return found;
}

std::vector<NodeId> Model::nodesWithin(GraphId body) const {
    std::vector<NodeId> nodes = nodesOfBody(body);
    for (std::size_t next = 0; next < nodes.size(); ++next)
        for (const GraphId inner : (*this)[nodes[next]].bodies())
            nodes.append_range(nodesOfBody(inner));
    return nodes;
}

std::vector<ValueId> Model::capturesOf(NodeId id) const {
    std::vector<ValueId> reads;
    for (std::vector<GraphId> bodies = (*this)[id].bodies(); !bodies.empty();) {
        const GraphId body = bodies.back();
        bodies.pop_back();
        reads.append_range((*this)[body].outputs);
        for (const NodeId inner : nodesOfBody(body)) {
            reads.append_range((*this)[inner].inputs);
            bodies.append_range((*this)[inner].bodies());
        }
    }
    std::erase_if(reads, [&](ValueId value) { return !value || (*this)[value].graph != (*this)[id].graph; });
    sortUnique(reads);
    return reads;
}

std::vector<NodeId> Model::ownersReturning(ValueId id) const {
    std::vector<NodeId> owners;
    for (const GraphId body : read(PieceKind::Value, values_, id).returnedBy)
        if (has(body))
            owners.push_back((*this)[body].owner);
    return owners;
}

std::vector<const Facts*> Model::inputFacts(const Node& node) const {
    std::vector<const Facts*> facts;
    facts.reserve(node.inputs.size());
    for (const ValueId input : node.inputs)
        facts.push_back(input ? &(*this)[input].facts : nullptr);
    return facts;
}

GraphId Model::calledBy(const Node& node) const {
    if (!functions_)
        return {};
    const auto found = functions_->find(std::tie(node.domain, node.op, node.overload));
    return found == functions_->end() ? GraphId() : found->second;
}

bool Model::isPassThrough(const Node& node) const {
    return node.input(0) &&
           (node.is("Identity") ||
            (node.is("Cast") && node.integer("to", -1) == static_cast<int>((*this)[node.input(0)].facts.type)));
}

std::string Model::label(NodeId id) const {
    const Node& node = (*this)[id];
    if (!node.name.empty())
        return printable(node.name);
    if (node.outputs.empty() || !node.outputs.front())
        return printable(node.op);
    return formatted("{} ({})", printable((*this)[node.outputs.front()].name), printable(node.op));
}

std::string Model::label(GraphId id) const {
    const Graph& graph = (*this)[id];
    if (graph.kind == Graph::Kind::Body)
        return formatted("{} of {}", printable(graph.name), label(graph.owner));
    return graph.kind == Graph::Kind::Main ? "main graph" : "function " + printable(graph.name);
}

std::map<std::string, std::size_t> Model::operatorCounts() const {
    std::map<std::string, std::size_t> counts;
    for (const NodeId id : nodes())
        if (const Node& node = (*this)[id]; !node.is("Constant"))
            ++counts[node.fullOp()];
    return counts;
}

int Model::requiredOpset() const {
    return laterOpsets_.empty() ? (*this)[mainGraph].opset : laterOpsets_.rbegin()->first;
}

Changes Model::changesSince(const Model& other) const {
    Changes changes;
    for (const NodeId id : nodes_.unsharedWith(other.nodes_))
        if (nodes_.get(id).stamp != other.nodes_.get(id).stamp)
            changes.nodes.push_back(id);
    const auto readerCount = [](const ValueEntry& entry) { return std::min(std::ssize(entry.uses), fewReaders); };
    for (const ValueId id : values_.unsharedWith(other.values_)) {
        const ValueEntry& now = values_.get(id);
        const ValueEntry& then = other.values_.get(id);
        if (now.stamp != then.stamp || readerCount(now) != readerCount(then))
            changes.values.push_back(id);
        if (now.usesStamp != then.usesStamp)
            changes.readers.push_back(id);
    }
    for (const GraphId id : graphs_.unsharedWith(other.graphs_)) {
        if (graphs_.get(id).stamp != other.graphs_.get(id).stamp)
            changes.graphs.push_back(id);
        if (graphs_.get(id).nodesStamp != other.graphs_.get(id).nodesStamp)
            changes.bodies.push_back(id);
    }
    return changes;
}

std::uint64_t Model::stampOf(const std::vector<Piece>& pieces) const {
    const auto stampOfOne = [this](PieceKind kind, std::uint32_t index) {
        switch (kind) {
        case PieceKind::Node:
            return nodes_.get({index}).stamp;
        case PieceKind::Value:
            return mix(values_.get({index}).stamp, std::min(std::ssize(values_.get({index}).uses), fewReaders));
        case PieceKind::Readers:
            return values_.get({index}).usesStamp;
        case PieceKind::Graph:
            return graphs_.get({index}).stamp;
        default:
            return graphs_.get({index}).nodesStamp;
        }
    };
    std::uint64_t all = 0;
    for (const Piece piece : pieces)
        all = mix(all, stampOfOne(kindOf(piece), indexOf(piece)));
    return all;
}

Model Model::loggingTo(ReadLog* log) const {
    Model copy = *this;
    copy.log_ = log;
    return copy;
}

Parameters Parameters::of(const Model& model) {
    Parameters all;
    for (const ValueId id : model.values())
        if (const TensorPtr& tensor = model[id].stored) {
            all.count += tensor->count();
            all.bytes += tensor->byteCount();
        }
    return all;
}

} // namespace fuselens
