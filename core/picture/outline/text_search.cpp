#include "core/picture/outline/text_search.h"

#include "core/model/graph/order.h"

#include <algorithm>

namespace fuselens {

std::vector<Hit> findText(const Model& model, std::string_view text) {
    const auto lower = [](char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c; };
    const auto holds = [&](const std::string& name) {
        return !std::ranges::search(name, text, {}, lower, lower).empty();
    };
    const auto isNamed = [&](ValueId id) { return id && holds(model[id].name); };

    std::vector<Hit> hits;
    const Order order(model);
    for (const GraphId graph : model.graphs())
        for (const NodeId id : order.nodesOf(graph))
            if (const Node& node = model[id]; !node.is("Constant") && (holds(node.name) || holds(node.op) ||
                                                                       std::ranges::any_of(node.outputs, isNamed)))
                hits.push_back({id});
    for (const ValueId id : model.values())
        if ((!model[id].producer || model[id].stored) && isNamed(id))
            hits.push_back({.value = id});
    return hits;
}

} // namespace fuselens
