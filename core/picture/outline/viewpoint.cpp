#include "core/picture/outline/viewpoint.h"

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

/// The `starts` and the nodes at most `steps` links upstream or downstream of them.
std::vector<NodeId> reachableFrom(const Model& model, const Order& order, const std::vector<NodeId>& starts,
                                  bool isUpstream, int steps) {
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
        for (const NodeId id : reachableFrom(model, order, starts, direction == Reach::Upstream, steps))
            isMember[id.index] = true;
    }
    return isMember;
}

bool Folding::foldsModules() const {
    return base != Base::Nothing || std::ranges::contains(chosen | std::views::values, true);
}

bool Folding::isFolded(const std::string& key, bool byDefault) const {
    const auto choice = chosen.find(key);
    return choice == chosen.end() ? byDefault : choice->second;
}

Viewpoint Viewpoint::on(const Model& model, GraphId graph) {
    Viewpoint viewpoint{graph};
    if (model.graphs().size() == 1)
        return viewpoint;
    std::vector<NodeId> own;
    std::ranges::copy_if(model.nodes(), std::back_inserter(own),
                         [&](NodeId id) { return model[id].graph == graph && !model[id].is("Constant"); });
    for (const NodeId id : own) {
        std::size_t held = 0;
        for (const GraphId body : model[id].bodies())
            held += model.nodesWithin(body).size();
        if (held >= 10 * (own.size() - 1))
            viewpoint.openBodies.insert_range(model[id].bodies());
    }
    return viewpoint;
}

Viewpoint Viewpoint::firstOn(const Model& model) {
    constexpr std::size_t mostUnfoldedNodes = 40;
    Viewpoint viewpoint = on(model);
    if (model.operatorCount() > mostUnfoldedNodes)
        viewpoint.folding.base = Folding::Base::Repeats;
    return viewpoint;
}

Viewpoint Viewpoint::toggled(const Handle& handle) const {
    Viewpoint next = *this;
    const auto toggle = [&](auto& open, auto id) { handle.isOpen ? void(open.erase(id)) : void(open.insert(id)); };
    if (handle.chip)
        toggle(next.openChips, handle.chip);
    else if (handle.body)
        toggle(next.openBodies, handle.body);
    else
        next.folding.chosen[handle.group] = handle.isOpen;
    return next;
}

} // namespace fuselens
