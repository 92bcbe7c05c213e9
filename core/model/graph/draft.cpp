#include "core/model/graph/draft.h"

#include <atomic>

namespace fuselens {
namespace {

std::uint64_t newStamp() {
    static std::atomic<std::uint64_t> last = 0;
    return last.fetch_add(1, std::memory_order_relaxed) + 1;
}

} // namespace

Draft::Draft(std::shared_ptr<const Source> source, std::shared_ptr<const Operators> operators) {
    source_ = std::move(source);
    operators_ = std::move(operators);
    factsStamp_ = newStamp();
}

GraphId Draft::add(Graph graph) {
    const GraphId id{graphs_.size()};
    if (graph.kind == Graph::Kind::Function)
        unshared(functions_)[{graph.domain, graph.name, graph.overload}] = id;
    edit(id) = std::move(graph);
    return id;
}

void Draft::undefine(NodeId id, std::string op) {
    editNode(id).definition = nullptr;
    editNode(id).overload.clear();
    editNode(id).op = std::move(op);
}

ValueId Draft::add(Value value) {
    const ValueId id{values_.size()};
    names_.add(value.name, id);
    edit(id) = std::move(value);
    return id;
}

NodeId Draft::add(Node node) {
    count(node, 1);
    const auto inputCount = static_cast<std::uint32_t>(node.inputs.size());
    const NodeId id = nodes_.add({std::move(node), std::vector<std::uint32_t>(inputCount), newStamp()});
    for (std::uint32_t input = 0; input < inputCount; ++input)
        link({id, input});
    for (const ValueId output : (*this)[id].outputs)
        if (output)
            edit(output).producer = id;
    listInBody(id);
    return id;
}

void Draft::addOutput(GraphId graph, ValueId value) {
    ++edit(value).outputCount;
    edit(graph).outputs.push_back(value);
    if ((*this)[value].graph != graph)
        values_.edit(value).returnedBy.push_back(graph);
}

void Draft::remove(NodeId id) {
    count((*this)[id], -1);
    editNode(id).removed = true;
    for (std::uint32_t input = 0; input < (*this)[id].inputs.size(); ++input)
        unlink({id, input});
}

void Draft::remove(GraphId function) {
    Graph& graph = edit(function);
    graph.removed = true;
    if (calledBy({.op = graph.name, .domain = graph.domain, .overload = graph.overload}) == function)
        unshared(functions_).erase({graph.domain, graph.name, graph.overload});
}

void Draft::move(NodeId id, NodeId place) {
    const GraphId graph = (*this)[place].graph;
    editNode(id).graph = graph;
    for (const ValueId output : (*this)[id].outputs)
        if (output)
            edit(output).graph = graph;
    listInBody(id);
}

void Draft::replace(NodeId id, Node next) {
    remove(id);
    count(next, 1);
    nodes_.edit(id).useSlots.resize(next.inputs.size());
    editNode(id) = std::move(next);
    for (std::uint32_t input = 0; input < (*this)[id].inputs.size(); ++input)
        link({id, input});
}

void Draft::setOpset(int opset) {
    for (const GraphId id : graphs())
        edit(id).opset = opset;
    for (const NodeId id : nodes())
        editNode(id).opset = opset;
    laterOpsets_.clear();
}

void Draft::setInput(Use use, ValueId value) {
    unlink(use);
    editNode(use.node).inputs[use.input] = value;
    link(use);
}

void Draft::replaceOutput(NodeId id, ValueId from, ValueId to) {
    *std::ranges::find(editNode(id).outputs, from) = to;
    edit(to).producer = id;
}

void Draft::rename(ValueId id, std::string name) {
    names_.add(name, id);
    edit(id).name = std::move(name);
}

Value& Draft::edit(ValueId id) {
    ValueEntry& entry = values_.edit(id);
    entry.stamp = newStamp();
    return entry.value;
}

Facts& Draft::editFacts(ValueId id) {
    factsStamp_ = newStamp();
    return edit(id).facts;
}

Graph& Draft::edit(GraphId id) {
    GraphEntry& entry = graphs_.edit(id);
    entry.stamp = newStamp();
    return entry.graph;
}

Node& Draft::editNode(NodeId id) {
    NodeEntry& entry = nodes_.edit(id);
    entry.stamp = newStamp();
    return entry.node;
}

std::vector<Use>& Draft::editUses(ValueId id) {
    ValueEntry& entry = values_.edit(id);
    entry.usesStamp = newStamp();
    return entry.uses;
}

void Draft::link(Use use) {
    if (const ValueId value = (*this)[use.node].inputs[use.input]) {
        std::vector<Use>& uses = editUses(value);
        nodes_.edit(use.node).useSlots[use.input] = uses.size();
        uses.push_back(use);
    }
}

void Draft::unlink(Use use) {
    if (const ValueId value = (*this)[use.node].inputs[use.input]) {
        std::vector<Use>& uses = editUses(value);
        const std::uint32_t slot = nodes_[use.node].useSlots[use.input];
        uses[slot] = uses.back();
        nodes_.edit(uses[slot].node).useSlots[uses[slot].input] = slot;
        uses.pop_back();
    }
}

void Draft::listInBody(NodeId id) {
    if (const GraphId graph = (*this)[id].graph; (*this)[graph].kind == Graph::Kind::Body) {
        GraphEntry& entry = graphs_.edit(graph);
        entry.nodes.push_back(id);
        entry.nodesStamp = newStamp();
    }
}

void Draft::count(const Node& node, int difference) {
    if (!node.is("Constant"))
        operatorCount_ += difference;
    if (node.opset <= (*this)[mainGraph].opset || (!node.origin && node.opset <= (*this)[node.graph].opset))
        return;
    laterOpsets_[node.opset] += difference;
    if (laterOpsets_[node.opset] == 0)
        laterOpsets_.erase(node.opset);
}

} // namespace fuselens
