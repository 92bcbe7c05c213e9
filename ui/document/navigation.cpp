// The half of Document that says what is shown and selected, and changes no model.
#include "ui/document/document.h"

namespace fuselens::ui {

namespace {

/// The one node that a selection leads to, or none.
NodeId nodeOf(const Model& model, const Emphasis& selection) {
    if (selection.findings.size() == 1)
        return model[selection.findings.begin()->result].producer;
    if (!selection.value)
        return selection.node;
    const Value& value = model[selection.value];
    return value.isStoredConstant() && !value.uses.empty() ? value.uses.front().node : value.producer;
}

/// Opens every module around the node.
Folding unfolded(Folding folding, const Modules& modules, NodeId node) {
    for (int module = modules.of(node); module != 0; module = modules.all()[module].parent)
        folding.chosen[modules.all()[module].path] = false;
    return folding;
}

} // namespace

void Document::visit(const Viewpoint& viewpoint, const Emphasis& selection) {
    trail_.current().selection = selection_;
    trail_.visit({viewpoint});
    nextSelection_ = {selection, true};
    refresh();
}

void Document::go(int direction) {
    trail_.current().selection = selection_;
    trail_.go(direction);
    nextSelection_ = {trail_.current().selection, true};
    refresh();
}

void Document::fold(const Folding& folding) {
    trail_.current().viewpoint.folding = folding;
    refresh();
}

void Document::select(Emphasis selection) {
    selection_ = std::move(selection);
    std::erase_if(selection_.findings, [this](MatchKey key) { return !snapshot_->find(key); });
    std::erase_if(selection_.group, [this](NodeId node) { return !model().has(node); });
    if (!model().has(selection_.node))
        selection_.node = {};
    if (!model().has(selection_.value))
        selection_.value = {};
    if (!selection_.findings.empty())
        proofs_.hurry(*selection_.findings.begin());
    emit selectionChanged();
}

std::vector<NodeId> Document::selectedNodes() const {
    std::set<NodeId> nodes = selection_.group;
    if (selection_.node)
        nodes.insert(selection_.node);
    for (const MatchKey key : selection_.findings)
        nodes.insert_range(snapshot_->find(key)->nodes);
    std::erase_if(nodes, [this](NodeId node) { return model()[node].graph != snapshot_->viewpoint.graph; });
    return {std::from_range, nodes};
}

void Document::goTo(const Emphasis& selection) {
    select(selection);
    const NodeId node = nodeOf(model(), selection_);
    GraphId graph = selection_.value ? model()[selection_.value].graph : viewpoint().graph;
    if (node)
        graph = model()[node].graph;
    const Scene::Spot spot = snapshot_->scene.spotOf(node);
    if (graph != snapshot_->viewpoint.graph) {
        visit({graph}, selection_);
    } else if (node && !spot && viewpoint().focus) {
        visit({graph, viewpoint().folding}, selection_);
    } else if (spot && spot.card->isFold()) {
        nextSelection_ = {selection_, true};
        fold(unfolded(viewpoint().folding, *snapshot_->scene.outline().modules, node));
    } else {
        emit revealRequested();
    }
}

} // namespace fuselens::ui
