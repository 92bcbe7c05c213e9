// The part of Document that says what is shown, and changes no model.
#include "ui/document/document.h"

#include <utility>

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

/// The values whose chips hide what is to be shown.
std::vector<ValueId> chipsOver(const Snapshot& snapshot, const SelectedItems& selection, NodeId node) {
    const Model& model = snapshot.revision.model;
    std::vector<ValueId> values{node ? model[node].output(0) : ValueId()};
    if (selection.findings.size() == 1)
        if (const NodeId blocker = snapshot.survey.find(*selection.findings.begin())->blocker)
            values.push_back(model[blocker].output(0));
    std::erase_if(values, [&](ValueId id) { return !snapshot.scene.outline().chips().hides(model, id); });
    return values;
}

} // namespace

void Document::visit(const Viewpoint& viewpoint, const SelectedItems& selection) {
    places_.current().selection = selection_.items();
    Viewpoint next = viewpoint;
    next.openBodies = this->viewpoint().openBodies;
    places_.visit({next});
    nextSelection_ = {selection, true};
    refresh();
}

void Document::go(int direction) {
    places_.current().selection = selection_.items();
    places_.go(direction);
    nextSelection_ = {places_.current().selection, true};
    refresh();
}

void Document::adjust(const Viewpoint& viewpoint) {
    places_.current().viewpoint = viewpoint;
    refresh();
}

void Document::fold(const Folding& folding) {
    places_.current().viewpoint.folding = folding;
    refresh();
}

void Document::setDetails(const Details& details) {
    details_ = details;
    if (snapshot_)
        refresh();
}

void Document::goToNext(int direction) {
    const Survey& survey = snapshot_->survey;
    const Finding* chosen = selection_.finding();
    const auto count = std::ssize(survey.listed());
    const auto current = chosen ? static_cast<std::ptrdiff_t>(survey.indexOf(*chosen)) : std::min(0, -direction);
    if (count > 0)
        goTo({{survey.listed()[(current + direction + count) % count]->key}});
}

void Document::goTo(const SelectedItems& selection) {
    selection_.set(selection);
    const SelectedItems picked = selection_.items();
    const NodeId node = nodeOf(model(), picked);
    GraphId graph = picked.value ? model()[picked.value].graph : viewpoint().graph;
    if (node)
        graph = model()[node].graph;
    const Outline& outline = snapshot_->scene.outline();
    const Scene::Spot spot = snapshot_->scene.spotOf(node);
    const std::vector<ValueId> chips = chipsOver(*snapshot_, picked, node);
    Viewpoint next = viewpoint();
    if (!chips.empty()) {
        for (const ValueId id : std::exchange(borrowedChips_, chips))
            next.openChips.erase(id);
        next.openChips.insert_range(chips);
    }
    const int group = outline.grouping().of(node);
    if (outline.grouping()[group].isFolded)
        next.folding = outline.grouping().unfoldedAround(model(), node, next.folding);

    if (graph != snapshot_->viewpoint.graph && outline.grouping().of(graph) == 0) {
        visit({.graph = graph, .openChips = next.openChips}, picked);
    } else if (node && !spot && next.focus && chips.empty()) {
        visit({graph, next.folding}, picked);
    } else if (next != viewpoint()) {
        nextSelection_ = {picked, true};
        adjust(next);
    } else {
        emit revealRequested();
    }
}

} // namespace fuselens::ui
