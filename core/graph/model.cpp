#include "core/graph/model.h"

#include "core/base/text.h"

#include <algorithm>
#include <format>

namespace fuselens {

GraphId Model::rootOf(GraphId graph) const {
    while (const NodeId owner = graphs_[graph].owner)
        graph = (*this)[owner].graph;
    return graph;
}

NodeId Model::ownerIn(GraphId graph, NodeId node) const {
    while (node && (*this)[node].graph != graph)
        node = graphs_[(*this)[node].graph].owner;
    return node;
}

std::vector<NodeId> Model::nodesOfBody(GraphId body) const {
    std::vector<NodeId> found = graphs_[body].originalNodes;
    found.append_range(graphs_[body].laterNodes);
    std::erase_if(found, [&](NodeId id) { return !has(id) || (*this)[id].graph != body; });
    return found;
}

std::vector<const Facts*> Model::inputFacts(const Node& node) const {
    std::vector<const Facts*> facts;
    facts.reserve(node.inputs.size());
    for (const ValueId input : node.inputs)
        facts.push_back(input ? &values_[input].facts : nullptr);
    return facts;
}

GraphId Model::calledBy(const Node& node) const {
    const auto found = functions_->find(std::tie(node.domain, node.op, node.overload));
    return found == functions_->end() ? GraphId() : found->second;
}

bool Model::passesOn(const Node& node) const {
    return node.input(0) &&
           (node.is("Identity") ||
            (node.is("Cast") && node.integer("to", -1) == static_cast<int>(values_[node.input(0)].facts.type)));
}

std::string Model::label(NodeId id) const {
    const Node& node = (*this)[id];
    if (!node.name.empty())
        return printable(node.name);
    if (node.outputs.empty() || !node.outputs.front())
        return printable(node.op);
    return std::format("{} ({})", printable(values_[node.outputs.front()].name), printable(node.op));
}

std::string Model::label(GraphId id) const {
    const Graph& graph = graphs_[id];
    if (graph.kind == Graph::Kind::Body)
        return std::format("{} of {}", printable(graph.name), label(graph.owner));
    return graph.kind == Graph::Kind::Main ? "main graph" : "function " + printable(graph.name);
}

std::map<std::string, std::size_t> Model::operatorCounts() const {
    std::map<std::string, std::size_t> counts;
    for (const NodeId id : nodes())
        if (const Node& node = (*this)[id]; !node.is("Constant"))
            ++counts[node.domain.empty() ? node.op : node.domain + "." + node.op];
    return counts;
}

std::size_t Model::operatorCount() const {
    return std::ranges::count_if(nodes(), [this](NodeId id) { return !(*this)[id].is("Constant"); });
}

int Model::requiredOpset() const {
    int opset = graphs_[mainGraph].opset;
    for (const NodeId id : nodes())
        if (const Node& node = (*this)[id]; node.origin || node.opset > graphs_[node.graph].opset)
            opset = std::max(opset, node.opset);
    return opset;
}

bool Model::sharesFactsWith(const Model& other) const {
    return source_ == other.source_ && fixedDims == other.fixedDims &&
           graphs_[mainGraph].inputs == other[mainGraph].inputs &&
           // More is known once a branch has taken the place of its If.
           std::ranges::all_of(graphs(), [&](GraphId id) { return has(id) == other.has(id); });
}

std::vector<ValueId> Model::changesSince(const Model& other) const {
    std::vector<ValueId> changed;
    for (const ValueId id : values_.unsharedWith(other.values_))
        if (const Value& value = values_[id]; id.index >= other.valueIdLimit() || value.removed != other[id].removed ||
                                              value.producer != other[id].producer || value.graph != other[id].graph ||
                                              value.uses != other[id].uses)
            changed.push_back(id);
    // After an undo, another node may take an id.
    for (const NodeId id : nodes_.unsharedWith(other.nodes_))
        if (const Node& node = (*this)[id];
            id.index >= other.nodeIdLimit() || node.inputs != other[id].inputs || node.origin != other[id].origin)
            changed.append_range(node.outputs | std::views::filter(&ValueId::operator bool));
    return changed;
}

GraphId Model::add(Graph graph) {
    const GraphId id{graphs_.size()};
    if (graph.kind == Graph::Kind::Function)
        (*functions_)[{graph.domain, graph.name, graph.overload}] = id;
    return graphs_.add(std::move(graph));
}

NodeId Model::add(Node node) {
    const auto inputCount = static_cast<std::uint32_t>(node.inputs.size());
    const NodeId id = nodes_.add({std::move(node), std::vector<std::uint32_t>(inputCount)});
    for (std::uint32_t input = 0; input < inputCount; ++input)
        link({id, input});
    for (const ValueId output : (*this)[id].outputs)
        if (output)
            values_.edit(output).producer = id;
    // While a body is being loaded, it has no owner yet.
    if (const GraphId graph = (*this)[id].graph; graphs_[graph].owner)
        graphs_.edit(graph).laterNodes.push_back(id);
    return id;
}

void Model::remove(NodeId id) {
    nodes_.edit(id).node.removed = true;
    for (std::uint32_t input = 0; input < (*this)[id].inputs.size(); ++input)
        unlink({id, input});
}

void Model::move(NodeId id, NodeId place) {
    const GraphId graph = (*this)[place].graph;
    Node& node = nodes_.edit(id).node;
    node.graph = graph;
    for (const ValueId output : node.outputs)
        if (output)
            values_.edit(output).graph = graph;
    if (graphs_[graph].owner)
        graphs_.edit(graph).laterNodes.push_back(id);
}

void Model::setInput(Use use, ValueId value) {
    unlink(use);
    nodes_.edit(use.node).node.inputs[use.input] = value;
    link(use);
}

void Model::setOutput(NodeId id, std::size_t index, ValueId value) {
    nodes_.edit(id).node.outputs[index] = value;
    values_.edit(value).producer = id;
}

void Model::link(Use use) {
    if (const ValueId value = (*this)[use.node].inputs[use.input]) {
        auto& uses = values_.edit(value).uses;
        nodes_.edit(use.node).useSlots[use.input] = uses.size();
        uses.push_back(use);
    }
}

void Model::unlink(Use use) {
    if (const ValueId value = (*this)[use.node].inputs[use.input]) {
        auto& uses = values_.edit(value).uses;
        const std::uint32_t slot = nodes_[use.node].useSlots[use.input];
        uses[slot] = uses.back();
        nodes_.edit(uses[slot].node).useSlots[uses[slot].input] = slot;
        uses.pop_back();
    }
}

} // namespace fuselens
