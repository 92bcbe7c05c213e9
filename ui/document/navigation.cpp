#include "ui/document/navigation.h"

#include <algorithm>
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

/// The values whose producers must be shown for this selection, but are collapsed into chips.
std::vector<ValueId> chipsOver(const Snapshot& snapshot, const SelectedItems& selection, NodeId node) {
    const Model& model = snapshot.revision.model;
    std::vector<ValueId> values{node ? model[node].output(0) : ValueId()};
    if (selection.findings.size() == 1)
        if (const NodeId blocker = snapshot.survey.find(*selection.findings.begin())->blocker)
            values.push_back(model[blocker].output(0));
    std::erase_if(values, [&](ValueId id) { return !snapshot.scene.outline().chips().hides(model, id); });
    return values;
}

/// `folding`, changed so that the selection's node has a card of its own, and so have all nodes of its match.
Folding unfoldedFor(const Snapshot& snapshot, const SelectedItems& selection, NodeId node, Folding folding) {
    // With folded modules, each edit outlines the whole graph anew, which one would notice above this size.
    constexpr std::size_t mostNodesAmongFolds = 5000;
    const Model& model = snapshot.revision.model;
    const Grouping& grouping = snapshot.scene.outline().grouping();
    std::vector nodes{node};
    if (selection.findings.size() == 1) {
        const Finding& finding = *snapshot.survey.find(*selection.findings.begin());
        nodes.append_range(finding.nodes);
        nodes.push_back(finding.blocker);
    }
    std::erase_if(nodes, [&](NodeId id) { return !grouping[grouping.of(id)].isFolded; });
    for (const NodeId id : nodes)
        folding = grouping.unfoldedAround(model, id, std::move(folding));
    if (!nodes.empty() && model.operatorCount() > mostNodesAmongFolds)
        folding.base = Folding::Base::Nothing;
    return folding;
}

} // namespace

void Navigation::restart(const Viewpoint& viewpoint) {
    entries_ = {{viewpoint}};
    current_ = 0;
    autoOpenedChips_.clear();
    fusionOrder_.clear();
    runShapes_.reset();
    nextSelection_.emplace();
}

void Navigation::updateViewpoint() {
    entries_[current_].viewpoint.details = details_;
    entries_[current_].viewpoint.runShapes = runShapes_;
}

void Navigation::revertToShown() {
    entries_[current_].viewpoint = selection_.snapshot()->viewpoint;
    details_ = viewpoint().details;
    nextSelection_.reset();
}

void Navigation::visit(const Viewpoint& viewpoint, const SelectedItems& selection) {
    entries_[current_].selection = selection_.items();
    Viewpoint next = viewpoint;
    next.openBodies = this->viewpoint().openBodies;
    entries_.resize(++current_);
    entries_.push_back({next});
    selectLater(selection);
    emit changed();
}

void Navigation::go(int direction) {
    entries_[current_].selection = selection_.items();
    current_ += direction;
    selectLater(entries_[current_].selection);
    emit changed();
}

void Navigation::adjust(const Viewpoint& viewpoint) {
    entries_[current_].viewpoint = viewpoint;
    emit changed();
}

void Navigation::fold(const Folding& folding) {
    entries_[current_].viewpoint.folding = folding;
    emit changed();
}

void Navigation::setDetails(const Details& details) {
    details_ = details;
    if (selection_.snapshot())
        emit changed();
}

void Navigation::showShapes(std::unordered_map<ValueId, Integers> shapes) {
    if (shapes.empty() && !runShapes_)
        return;
    runShapes_ = shapes.empty() ? nullptr : std::make_shared<std::unordered_map<ValueId, Integers>>(std::move(shapes));
    emit changed();
}

std::vector<const Finding*> Navigation::findingsInOrder() const {
    auto groups = selection_.snapshot()->survey.groups();
    std::ranges::stable_sort(groups, {}, [this](const auto& group) {
        return std::ranges::find(fusionOrder_, group.front()->key.fusion->name);
    });
    const Finding* chosen = selection_.finding();
    std::vector<const Finding*> findings;
    for (const auto group : groups)
        if (!group.front()->rival.fusion || (chosen && chosen->isInGroupOf(*group.front())))
            findings.append_range(group);
    return findings;
}

void Navigation::goToNext(int direction) {
    const std::vector<const Finding*> findings = findingsInOrder();
    const Finding* chosen = selection_.finding();
    const auto count = std::ssize(findings);
    const std::ptrdiff_t current =
        chosen ? std::ranges::find(findings, chosen) - findings.begin() : std::min(0, -direction);
    if (count > 0)
        goTo({{findings[(current + direction + count) % count]->key}});
}

void Navigation::goTo(const SelectedItems& selection) {
    const SnapshotPtr snapshot = selection_.snapshot();
    const Model& model = snapshot->revision.model;
    selection_.set(selection);
    const SelectedItems picked = selection_.items();
    const NodeId node = nodeOf(model, picked);
    GraphId graph = picked.value ? model[picked.value].graph : viewpoint().graph;
    if (node)
        graph = model[node].graph;
    const Outline& outline = snapshot->scene.outline();
    const Scene::Spot spot = snapshot->scene.spotOf(node);
    const std::vector<ValueId> chips = chipsOver(*snapshot, picked, node);
    Viewpoint next = viewpoint();
    if (!chips.empty()) {
        for (const ValueId id : std::exchange(autoOpenedChips_, chips))
            next.openChips.erase(id);
        next.openChips.insert_range(chips);
    }
    next.folding = unfoldedFor(*snapshot, picked, node, next.folding);

    if (graph != snapshot->viewpoint.graph && outline.grouping().of(graph) == 0) {
        visit({.graph = graph, .openChips = next.openChips}, picked);
    } else if (node && !spot && next.focus && chips.empty()) {
        visit({graph, next.folding}, picked);
    } else if (next != viewpoint()) {
        selectLater(picked);
        adjust(next);
    } else {
        emit revealRequested();
    }
}

} // namespace fuselens::ui
