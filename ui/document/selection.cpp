#include "ui/document/selection.h"

namespace fuselens::ui {

void Selection::set(SelectedItems items) {
    const Model& model = snapshot_->revision.model;
    items_ = std::move(items);
    std::erase_if(items_.findings, [this](MatchKey key) { return !snapshot_->survey.find(key); });
    items_.group.insert(items_.node);
    std::erase_if(items_.group, [&](NodeId node) { return !model.has(node); });
    items_.node = items_.group.size() == 1 ? *items_.group.begin() : NodeId();
    if (!model.has(items_.value))
        items_.value = {};
    emit changed();
}

void Selection::follow(SnapshotPtr snapshot) {
    snapshot_ = std::move(snapshot);
    items_ = {};
}

const Finding* Selection::finding() const {
    return items_.findings.empty() ? nullptr : snapshot_->survey.find(*items_.findings.begin());
}

const Finding* Selection::match() const {
    return items_.findings.size() == 1 && finding()->match ? finding() : nullptr;
}

std::string Selection::fusionName() const {
    if (finding())
        return finding()->key.fusion->name;
    const Origin* origin = items_.node ? snapshot_->revision.model[items_.node].origin.get() : nullptr;
    return origin ? origin->fusion : "";
}

bool Selection::hasRule() const {
    const Fusion* fusion = snapshot_ ? snapshot_->revision.registry->findFusion(fusionName()) : nullptr;
    return fusion && !fusion->text.empty();
}

std::vector<MatchKey> Selection::applicable() const {
    std::vector<MatchKey> keys;
    for (const MatchKey key : items_.findings)
        if (snapshot_->survey.find(key)->canBeApplied())
            keys.push_back(key);
    return keys;
}

std::vector<NodeId> Selection::nodes() const {
    std::set<NodeId> nodes = items_.group;
    if (nodes.empty())
        for (const MatchKey key : items_.findings)
            nodes.insert_range(snapshot_->survey.find(key)->nodes);
    const Model& model = snapshot_->revision.model;
    const auto isShown = [&](NodeId node) { return model[node].graph == snapshot_->viewpoint.graph; };
    const GraphId graph =
        nodes.empty() || std::ranges::any_of(nodes, isShown) ? snapshot_->viewpoint.graph : model[*nodes.begin()].graph;
    std::erase_if(nodes, [&](NodeId node) { return model[node].graph != graph; });
    return {std::from_range, nodes};
}

} // namespace fuselens::ui
