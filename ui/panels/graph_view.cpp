#include "ui/panels/graph_view.h"

#include <QPushButton>

namespace fuselens::ui {

GraphView::GraphView(Document& document) : document_(document), apply_(new QPushButton("Apply", this)) {
    setAccessibleName("Graph");
    apply_->setObjectName("primary");
    apply_->setFocusPolicy(Qt::NoFocus);
    apply_->hide();
    connect(apply_, &QPushButton::clicked, this, [this] { document_.apply(document_.applicableSelection()); });
    connect(this, &Canvas::clicked, this, &GraphView::selectAt);
    connect(this, &Canvas::doubleClicked, this, &GraphView::enterAt);
    connect(this, &Canvas::viewChanged, this, &GraphView::placeButton);
    connect(&document, &Document::snapshotChanged, this, &GraphView::showSnapshot);
    connect(&document, &Document::revealRequested, this, &GraphView::revealSelection);
    connect(&document, &Document::busyChanged, this, [this] { apply_->setDisabled(document_.isBusy()); });
    connect(&document, &Document::selectionChanged, this, [this] {
        setEmphasis(document_.selection());
        placeButton();
    });
}

void GraphView::showSnapshot(bool isSameGraph) {
    const std::shared_ptr<const Scene> scene(document_.snapshot(), &document_.snapshot()->scene);
    if (isSameGraph)
        replaceScene(scene);
    else
        setScene(scene);
}

void GraphView::selectAt(QPointF point, Qt::KeyboardModifiers modifiers) {
    Emphasis picked;
    if (const Scene::Card* card = scene().cardAt(point))
        picked = card->node ? Emphasis{.node = card->node} : Emphasis{.value = card->value};
    else if (const Scene::Link* link = scene().linkAt(point))
        picked.value = link->value;

    const std::set<MatchKey>& chosen = document_.selection().findings;
    const auto here = scene().highlightsAt(point);
    if (modifiers.testAnyFlags(Qt::ControlModifier | Qt::ShiftModifier)) {
        picked.findings = chosen;
        if (!here.empty() && picked.findings.erase(here.front()->key) == 0)
            picked.findings.insert(here.front()->key);
    } else if (!here.empty()) {
        // Where matches overlap, each further click takes the next.
        const auto current =
            std::ranges::find_if(here, [&](const auto* highlight) { return chosen.contains(highlight->key); });
        const bool isLast = current == here.end() || current + 1 == here.end();
        picked.findings = {(isLast ? here.front() : current[1])->key};
    }
    document_.select(picked);
}

void GraphView::enterAt(QPointF point) {
    const Scene::Card* card = scene().cardAt(point);
    if (const auto bodies = card && card->node ? document_.model()[card->node].bodies() : std::vector<GraphId>();
        !bodies.empty())
        document_.showGraph(bodies.front());
}

void GraphView::revealSelection() {
    const Emphasis& selection = document_.selection();
    const Scene::Highlight* highlight = nullptr;
    for (const MatchKey key : selection.findings)
        if (const Scene::Highlight* candidate = scene().highlightOf(key);
            candidate && (!highlight || (!visibleArea().intersects(highlight->bounds) &&
                                         visibleArea().intersects(candidate->bounds))))
            highlight = candidate;
    const Scene::Card* card =
        selection.value ? scene().cardOf(document_.model(), selection.value) : scene().cardOf(selection.node);
    if (highlight || card)
        reveal(highlight ? highlight->bounds : card->rect);
}

void GraphView::placeButton() {
    const std::set<MatchKey>& chosen = document_.selection().findings;
    const Scene::Highlight* highlight = chosen.size() == 1 ? scene().highlightOf(*chosen.begin()) : nullptr;
    apply_->setVisible(highlight && highlight->kind == Finding::Kind::Applicable &&
                       visibleArea().intersects(highlight->bounds));
    if (apply_->isHidden())
        return;
    apply_->adjustSize();
    const QPoint beside = toView(highlight->badgeRect.bottomLeft()).toPoint() + QPoint(10, 8);
    apply_->move(std::max(4, std::min(beside.x(), width() - apply_->width() - 4)),
                 std::max(4, std::min(beside.y(), height() - apply_->height() - 4)));
}

} // namespace fuselens::ui
