#include "core/model/transaction/positions.h"

#include "core/model/graph/order.h"

#include <unordered_set>

namespace fuselens {
namespace {

/// Goes upstream from `value` within its graph, past each node for which `visit` says so.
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

bool followsFrom(const Model& model, ValueId value, NodeId node, const std::vector<NodeId>& cut) {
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
