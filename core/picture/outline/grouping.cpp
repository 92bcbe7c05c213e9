#include "core/picture/outline/grouping.h"

#include "core/base/text.h"
#include "core/picture/outline/module_folds.h"

namespace fuselens {

Grouping::Grouping(const Model& model, const Order& order, const Viewpoint& viewpoint, const Chips& chips) {
    addGraph(model, order, viewpoint, chips, 0);
}

int Grouping::add(Group group) {
    groups_.push_back(std::move(group));
    return static_cast<int>(groups_.size()) - 1;
}

void Grouping::put(NodeId node, int group) {
    nodes_.push_back(node);
    if (group != 0)
        groupOf_[node] = group;
    if (groups_[group].isFolded)
        groups_[group].nodes.push_back(node);
}

void Grouping::addGraph(const Model& model, const Order& order, const Viewpoint& viewpoint, const Chips& chips,
                        int frame) {
    const GraphId graph = frame == 0 ? viewpoint.graph : groups_[frame].body;
    const std::vector<NodeId>& own = order.nodesOf(graph);
    std::vector groups(own.size(), frame);
    if (viewpoint.folding.foldsModules() && !own.empty())
        groups = foldModules(*this, frame, model, own, modules_.try_emplace(graph, model, own).first->second,
                             viewpoint.folding, chips);
    for (const auto [id, group] : std::views::zip(own, groups)) {
        if (!viewpoint.openBodies.empty() && !viewpoint.focus && !groups_[group].isFolded)
            for (const GraphId body : model[id].bodies())
                if (viewpoint.openBodies.contains(body))
                    addGraph(model, order, viewpoint, chips,
                             frameOf_[body] =
                                 add({.title = printable(model[body].name), .parent = group, .body = body}));
        put(id, group);
    }
}

Folding Grouping::unfoldedAround(const Model& model, NodeId node, Folding folding) const {
    const GraphId graph = model[node].graph;
    const Modules& modules = modules_.at(graph);
    const std::string& fold = groups_[of(node)].key;
    for (int module = modules.of(node); module != 0; module = modules.all()[module].parent) {
        if (const std::string key = keyOfModule(graph, modules.all()[module]); key.starts_with(fold))
            folding.chosen[key] = false;
    }
    folding.chosen[fold] = false;
    return folding;
}

std::string moduleAround(const Model& model, NodeId node, const std::string& fold) {
    const GraphId graph = model[node].graph;
    const Modules modules(model, Order(model).nodesOf(graph));
    for (int module = modules.of(node); module != 0; module = modules.all()[module].parent)
        if (std::string key = keyOfModule(graph, modules.all()[module]);
            modules.all()[module].nodeCount > 1 && (fold.empty() || (fold.starts_with(key) && fold != key)))
            return key;
    return "";
}

} // namespace fuselens
