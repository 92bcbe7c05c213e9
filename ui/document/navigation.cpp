// The part of Document that says what is shown, and changes no model.
#include "ui/document/document.h"

namespace fuselens::ui {

namespace {

/// The one node that a selection leads to, or none.
NodeId nodeOf(const Model& model, const SelectedItems& selection) {
    if (selection.findings.size() == 1)
        return model[selection.findings.begin()->result].producer;
    if (!selection.value)
        return selection.node;
    const Value& value = model[selection.value];
    const std::vector<Use>& uses = model.usesOf(selection.value);
    return value.isStoredConstant() && !uses.empty() ? uses.front().node : value.producer;
}

/// Opens every module around the node.
Folding unfolded(Folding folding, const Modules& modules, NodeId node) {
    for (int module = modules.of(node); module != 0; module = modules.all()[module].parent)
        folding.chosen[modules.all()[module].path] = false;
    return folding;
}

} // namespace

void Document::visit(const Viewpoint& viewpoint, const SelectedItems& selection) {
    places_.current().selection = selection_.items();
    places_.visit({viewpoint});
    nextSelection_ = {selection, true};
    refresh();
}

void Document::go(int direction) {
    places_.current().selection = selection_.items();
    places_.go(direction);
    nextSelection_ = {places_.current().selection, true};
    refresh();
}

void Document::fold(const Folding& folding) {
    places_.current().viewpoint.folding = folding;
    refresh();
}

void Document::goTo(const SelectedItems& selection) {
    selection_.set(selection);
    const SelectedItems picked = selection_.items();
    const NodeId node = nodeOf(model(), picked);
    GraphId graph = picked.value ? model()[picked.value].graph : viewpoint().graph;
    if (node)
        graph = model()[node].graph;
    const Scene::Spot spot = snapshot_->scene.spotOf(node);
    if (graph != snapshot_->viewpoint.graph) {
        visit({graph}, picked);
    } else if (node && !spot && viewpoint().focus) {
        visit({graph, viewpoint().folding}, picked);
    } else if (spot && spot.card->isFold()) {
        nextSelection_ = {picked, true};
        fold(unfolded(viewpoint().folding, *snapshot_->scene.outline().modules(), node));
    } else {
        emit revealRequested();
    }
}

} // namespace fuselens::ui
