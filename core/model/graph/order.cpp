#include "core/model/graph/order.h"

#include "core/base/error.h"
#include "core/base/sort_unique.h"

#include <algorithm>
#include <unordered_set>

namespace fuselens {
namespace {

/// Visits the ancestors of `value` in its graph, and goes past a node only if `visit` returns true.
void searchUpstream(const Model& model, ValueId value, const std::function<bool(NodeId)>& visit) {
    const GraphId graph = model[value].graph;
    for (std::vector open{value}; !open.empty();) {
        const ValueId id = open.back();
        open.pop_back();
        if (const NodeId node = id && model[id].graph == graph ? model[id].producer : NodeId(); node && visit(node)) {
            open.append_range(model[node].inputs);
            open.append_range(model.capturesOf(node));
        }
    }
}

void renumber(Draft& model, const Order& order, GraphId graph, std::uint32_t& next) {
    for (const NodeId id : order.nodesOf(graph)) {
        for (const GraphId body : model[id].bodies())
            renumber(model, order, body, next);
        model.setPosition(id, next++);
    }
}

} // namespace

Order::Order(const Model& model) : nodes_(model.graphs().size()) {
    if (model.graphs().size() > 1)
        findCaptures(model);
    std::vector<std::pair<std::uint32_t, NodeId>> listed;
    for (const NodeId id : model.nodes())
        listed.emplace_back(model[id].position, id);
    // Only added nodes are out of place, and they come last.
    const auto added = std::ranges::is_sorted_until(listed);
    std::sort(added, listed.end());
    std::ranges::inplace_merge(listed, added);

    enum class State : char { Unseen, Open, Placed };
    std::vector<State> states(model.nodeIdLimit(), State::Unseen);
    struct Visit {
        NodeId node;
        std::size_t next = 0;
    };
    std::vector<Visit> stack;
    const auto open = [&](NodeId id) {
        if (states[id.index] == State::Open)
            throw Error("the graph has a cycle through {}", model.label(id));
        if (states[id.index] == State::Unseen) {
            states[id.index] = State::Open;
            stack.push_back({id});
        }
    };
    for (const NodeId start : listed | std::views::values)
        for (open(start); !stack.empty();) {
            const NodeId id = stack.back().node;
            const Node& node = model[id];
            const std::size_t next = stack.back().next++;
            if (next == node.inputs.size() + captures(id).size()) {
                states[id.index] = State::Placed;
                nodes_[node.graph.index].push_back(id);
                stack.pop_back();
                continue;
            }
            const ValueId read =
                next < node.inputs.size() ? node.inputs[next] : captures(id)[next - node.inputs.size()];
            if (read && model[read].producer && model[read].graph == node.graph)
                open(model[read].producer);
        }
}

const std::vector<ValueId>& Order::captures(NodeId node) const {
    static const std::vector<ValueId> none;
    const auto found = captures_.find(node);
    return found == captures_.end() ? none : found->second;
}

void Order::findCaptures(const Model& model) {
    const auto note = [&](GraphId reader, const std::vector<ValueId>& values) {
        for (const ValueId value : values) {
            NodeId owner;
            for (GraphId graph = reader; value && graph != model[value].graph; graph = model[owner].graph)
                owner = model[graph].owner;
            if (owner)
                captures_[owner].push_back(value);
        }
    };
    for (const NodeId id : model.nodes()) {
        note(model[id].graph, model[id].inputs);
        for (const GraphId body : model[id].bodies())
            note(body, model[body].outputs);
    }
    for (auto& values : captures_ | std::views::values)
        sortUnique(values);
}

void placeBefore(Draft& model, ValueId value, NodeId reader) {
    const NodeId owner = value && model[value].producer ? model.ownerIn(model[value].graph, reader) : NodeId();
    if (!owner || model.producerOf(value)->position <= model[owner].position)
        return;
    searchUpstream(model, value, [&, position = model[owner].position](NodeId id) {
        const bool isLater = model[id].position > position;
        if (isLater)
            model.setPosition(id, position);
        return isLater;
    });
}

bool isComputedFrom(const Model& model, ValueId value, NodeId node, const std::vector<NodeId>& cut) {
    const NodeId owner = model.ownerIn(model[value].graph, node);
    std::unordered_set<NodeId> seen(std::from_range, cut);
    if (owner)
        searchUpstream(model, value, [&](NodeId id) {
            return model[id].position >= model[owner].position && seen.insert(id).second;
        });
    return seen.contains(owner);
}

void renumberPositions(Draft& model) {
    const Order order(model);
    std::uint32_t next = 0;
    for (const GraphId graph : model.graphs())
        if (!model[graph].owner)
            renumber(model, order, graph, next);
}

} // namespace fuselens
