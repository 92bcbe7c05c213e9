#include "core/model/graph/order.h"

#include "core/base/error.h"
#include "core/base/sort_unique.h"

#include <algorithm>

namespace fuselens {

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

} // namespace fuselens
