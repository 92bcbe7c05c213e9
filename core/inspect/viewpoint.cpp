#include "core/inspect/viewpoint.h"

#include <algorithm>

namespace fuselens {

namespace {

std::vector<NodeId> neighboursOf(const Model& model, const Order& order, NodeId id, bool isUpstream) {
    std::vector<ValueId> values = isUpstream ? model[id].inputs : model[id].outputs;
    if (isUpstream)
        values.append_range(order.captures(id));
    std::erase(values, ValueId());
    std::vector<NodeId> nodes;
    for (const ValueId value : values)
        if (isUpstream)
            nodes.push_back(model[value].producer);
        else
            nodes.append_range(model.usesOf(value) | std::views::transform([&](Use use) {
                                   return model.ownerIn(model[id].graph, use.node);
                               }));
    return nodes;
}

/// The `starts` and the nodes within some steps of them.
std::vector<NodeId> spread(const Model& model, const Order& order, const std::vector<NodeId>& starts, bool isUpstream,
                           int steps) {
    std::vector<bool> seen(model.nodeIdLimit());
    std::vector<NodeId> found;
    const auto add = [&](NodeId id) {
        if (model.has(id) && !seen[id.index]) {
            seen[id.index] = true;
            found.push_back(id);
        }
    };
    std::ranges::for_each(starts, add);
    for (std::size_t next = 0; steps > 0 && next < found.size(); --steps)
        for (const std::size_t end = found.size(); next < end; ++next)
            std::ranges::for_each(neighboursOf(model, order, found[next], isUpstream), add);
    return found;
}

} // namespace

std::vector<bool> Focus::members(const Model& model, const Order& order) const {
    constexpr int neighbourhood = 3;
    std::vector<NodeId> starts;
    for (const NodeId id : nodes)
        if (id.index < model.nodeIdLimit())
            starts.push_back(model.has(id) || !model[id].output(0) ? id : model[model[id].output(0)].producer);
    std::vector<bool> isMember(model.nodeIdLimit());
    for (const Reach direction : {Reach::Upstream, Reach::Downstream}) {
        const int steps = reach == Reach::Neighbours ? neighbourhood : INT32_MAX * static_cast<int>(reach == direction);
        for (const NodeId id : spread(model, order, starts, direction == Reach::Upstream, steps))
            isMember[id.index] = true;
    }
    return isMember;
}

} // namespace fuselens
