#include "ui/panels/graph_view.h"

#include <QPainter>

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

namespace fuselens::ui {

namespace {

constexpr double gripRadius = 5;

/// The card of the node, or else of the innermost node that has it in a body.
Scene::Spot spotAround(const Scene& scene, NodeId node) {
    const Model& model = scene.outline().model();
    for (; model.has(node); node = model[model[node].graph].owner)
        if (const Scene::Spot spot = scene.spotOf(node))
            return spot;
    return {};
}

/// The selection after a Ctrl+click, which adds the `clicked` nodes or takes them out again. The `finding` under the
/// pointer, which may be null, stays chosen as long as one of its nodes is selected.
SelectedItems toggledIn(const SelectedItems& before, const SelectedItems& clicked, const Finding* finding) {
    SelectedItems after{.findings = before.findings, .group = before.group};
    const auto isSelected = [&](NodeId node) { return after.group.contains(node); };
    const bool adds = clicked.group.empty() ? finding && !before.findings.contains(finding->key)
                                            : !std::ranges::all_of(clicked.group, isSelected);
    if (adds)
        after.group.insert_range(clicked.group);
    else
        std::erase_if(after.group, [&](NodeId node) { return clicked.group.contains(node); });
    if (finding && adds)
        after.findings.insert(finding->key);
    else if (finding && std::ranges::none_of(finding->nodes, isSelected))
        after.findings.erase(finding->key);
    if (after.group.empty())
        after.value = clicked.value;
    return after;
}

void markSupport(Marks& marks, const Scene& scene, const Support& support) {
    if (const auto& placement = support.placement) {
        for (const NodeId id : placement->onDevice)
            marks.tint(scene.spotOf(id), {theme::added});
        marks.crossings.insert_range(placement->crossings | std::views::transform(&Placement::Crossing::value));
    }
    // The nodes that cannot run are marked last, so that a fold with any of them gets their colour.
    for (const Support::Group& group : support.groups | std::views::reverse)
        for (const NodeId id : group.nodes)
            marks.tint(spotAround(scene, id),
                       group.isOnHost ? Marks::Tint{theme::doubt, "CPU"} : Marks::Tint{theme::removed, "cannot run"});
    marks.isExclusive = true;
}

Marks marksOf(const Snapshot& snapshot, const GraphView::Overlay& overlay) {
    const Model& model = snapshot.revision.model;
    Marks marks;
    if (overlay.support)
        markSupport(marks, snapshot.scene, *overlay.support);
    else if (overlay.heat)
        overlay.heat->mark(marks, snapshot.scene);
    if (overlay.timeShares)
        for (const auto& [node, share] : *overlay.timeShares)
            if (const Scene::Spot spot = spotAround(snapshot.scene, node); spot && spot.card->showsTime)
                marks.timeShares[spot.card->item.key] += share;
    for (const Hit& hit : overlay.hits ? std::span(*overlay.hits) : std::span<const Hit>())
        if (model.has(hit.value) && model[hit.value].isStoredConstant()) {
            for (const Use use : model.usesOf(hit.value))
                marks.hit(snapshot.scene.spotOf(use.node));
        } else {
            marks.hit(hit.node ? snapshot.scene.spotOf(hit.node) : snapshot.scene.spotOf(hit.value));
        }
    return marks;
}

} // namespace

QColor Heat::colourAt(double strength) {
    return theme::mix(theme::unchanged, theme::removed, static_cast<float>(std::clamp(strength, 0.0, 1.0)));
}

Heat Heat::ofShares(std::vector<std::pair<NodeId, double>> nodes, double total) {
    return {std::move(nodes), Combine::Sum, [total](double part) {
                const double percent = 100 * part / total;
                return percent >= 0.1 ? QString("%1%").arg(percent, 0, 'f', percent < 10 ? 1 : 0) : "";
            }};
}

void Heat::mark(Marks& marks, const Scene& scene) const {
    std::unordered_map<int, double> byItem;
    std::unordered_map<int, std::vector<NodeId>> nodesOfItems;
    for (const auto& [node, number] : nodes)
        if (const Scene::Spot spot = spotAround(scene, node)) {
            byItem[spot.item] =
                combine == Combine::Sum ? byItem[spot.item] + number : std::max(byItem[spot.item], number);
            nodesOfItems[spot.item].push_back(node);
        }
    // The largest number is marked last, so that its band gets its colour.
    std::vector<std::pair<int, double>> items(std::from_range, byItem);
    std::ranges::sort(items, {}, &std::pair<int, double>::second);
    for (const auto& [item, number] : items)
        marks.tint(scene.spotOf(item),
                   {colourAt(strength ? strength(number) : std::sqrt(number / std::max(items.back().second, 1e-30))),
                    labelOfNodes ? labelOfNodes(nodesOfItems[item]) : label(number)});
    marks.isExclusive = true;
}

GraphView::GraphView(Document& document) : document_(document) {
    setAccessibleName("Graph");
    setContextMenuPolicy(Qt::ActionsContextMenu);
    connect(this, &Canvas::clicked, this, &GraphView::selectAt);
    connect(this, &Canvas::framed, this, &GraphView::selectIn);
    connect(this, &Canvas::doubleClicked, this, &GraphView::enter);
    connect(this, &Canvas::toggled, this, &GraphView::toggle);
    connect(&document, &Document::snapshotChanged, this, &GraphView::showSnapshot);
    connect(&document.totals(), &Totals::changed, this, &GraphView::showTimeShares);
    // Apply all changes the graph everywhere, so an overview is shown whole again.
    connect(&document, &Document::summarised, this, [this](const LastAction& lastAction) {
        if (!lastAction.outcome.applied.empty() && isLegibleOverview())
            fit();
    });
    connect(&document.navigation(), &Navigation::revealRequested, this, &GraphView::revealSelection);
    connect(&document.selection(), &Selection::changed, this, [this] { setSelected(document_.selection().items()); });
}

void GraphView::setOverlay(Overlay overlay) {
    overlay_ = std::move(overlay);
    if (document_.snapshot())
        markMaker_.start([this, overlay = overlay_, snapshot = document_.snapshot()](const Progress& /*progress*/) {
            return [this, marks = std::make_shared<Marks>(marksOf(*snapshot, overlay))] { setMarks(marks); };
        });
}

void GraphView::setHeat(const QObject* owner, std::shared_ptr<const Heat> heat) {
    if (!heat && owner != heatOwner_)
        return;
    heatOwner_ = heat ? owner : nullptr;
    overlay_.heat = std::move(heat);
    setOverlay(overlay_);
}

void GraphView::showTimeShares() {
    const auto& timing = document_.totals().figures().timing;
    auto shares = timing && *timing ? (*timing)->shares : nullptr;
    if (std::exchange(overlay_.timeShares, shares) != shares)
        setOverlay(overlay_);
}

bool GraphView::isLegibleOverview() const {
    // When the first model opens, this widget does not have its size yet.
    return document_.snapshot()->viewpoint.folding.base != Folding::Base::Nothing &&
           std::max(fittingZoom(scene().bounds()), scene().zoomOnSmallScreen()) >= theme::legibleZoom;
}

void GraphView::showSnapshot(bool isSameView) {
    const SnapshotPtr& snapshot = document_.snapshot();
    alternatives_.clear();
    const double fittedZoom = isFitted() ? zoom() : 0;
    if (isSameView)
        replaceScene({snapshot, &snapshot->scene});
    else
        setScene({snapshot, &snapshot->scene});
    // An overview or a focus starts out whole, and stays whole as long as that does not make it much smaller.
    const bool isOverview = snapshot->viewpoint.folding.base != Folding::Base::Nothing;
    const double fitting = fittingZoom(scene().bounds());
    if (isSameView ? isOverview && fittedZoom > 0 && fitting >= std::min(0.85 * fittedZoom, theme::readableZoom)
                   : isLegibleOverview() || (snapshot->viewpoint.focus && fitting > 0.15))
        fit();
    setOverlay(overlay_);
}

Scene::Spot GraphView::selectedSpot() const {
    const SelectedItems& picked = document_.selection().items();
    if (picked.value) {
        const Value& value = document_.model()[picked.value];
        if (const auto& uses = document_.model().usesOf(picked.value); value.isStoredConstant() && !uses.empty())
            return scene().spotOf(uses.front().node);
        const auto kind = value.outputCount > 0 ? Outline::Item::Kind::Output : Outline::Item::Kind::Input;
        return scene().spotOf(Outline::Item{kind, Outline::keyOf(picked.value) + 1, {}, picked.value});
    }
    for (const NodeId node : picked.group)
        if (const Scene::Spot spot = scene().spotOf(node))
            return spot;
    return picked.findings.size() == 1 ? scene().spotOf(picked.findings.begin()->result) : Scene::Spot();
}

SelectedItems GraphView::itemsAt(const Scene::Spot& spot) const {
    if (spot.card->isFold())
        return {.group = {std::from_range, scene().outline().nodesOf(spot.item)}};
    return spot.card->isTerminal() ? SelectedItems{.value = spot.card->item.value}
                                   : SelectedItems{.group = {spot.card->item.node}};
}

bool GraphView::isSelectedAt(QPointF point) const {
    const SelectedItems& picked = selected();
    if (picked.group.empty() && picked.findings.size() > 1)
        return std::ranges::any_of(scene().findingsAt(point),
                                   [&](MatchKey key) { return picked.findings.contains(key); });
    return std::ranges::any_of(itemsAt(scene().spotAt(point)).group,
                               [&](NodeId node) { return picked.group.contains(node); });
}

void GraphView::selectAt(QPointF point, Qt::KeyboardModifiers modifiers) {
    if (const MatchKey* key = scene().badgeAt(point); key && modifiers == Qt::NoModifier) {
        document_.navigation().goTo({{*key}});
        return;
    }
    SelectedItems picked;
    if (const Scene::Spot spot = scene().spotAt(point))
        picked = itemsAt(spot);
    else if (const Wire* wire = scene().wireAt(point))
        picked.value = wire->value;

    const SelectedItems& before = document_.selection().items();
    const std::vector<MatchKey> here = scene().findingsAt(point);
    if (modifiers.testAnyFlags(Qt::ControlModifier | Qt::ShiftModifier)) {
        picked = toggledIn(before, picked, here.empty() ? nullptr : document_.snapshot()->survey.find(here.front()));
    } else if (!here.empty()) {
        // Where matches overlap, each further click takes the next.
        const auto current = std::ranges::find_if(here, [&](MatchKey key) { return before.findings.contains(key); });
        picked.findings = {current == here.end() || current + 1 == here.end() ? here.front() : current[1]};
    }
    document_.selection().set(picked);
}

void GraphView::selectIn(const QRectF& frame) {
    SelectedItems picked;
    for (const Scene::Spot& spot : scene().spotsIn(frame))
        picked.group.insert_range(scene().outline().nodesOf(spot.item));
    std::vector<ValueId> reads;
    for (const NodeId node : picked.group)
        reads.append_range(document_.model()[node].inputs);
    picked.group.insert_range(scene().outline().chips().behind(document_.model(), reads));
    const auto isFramed = [&](NodeId node) { return picked.group.contains(node); };
    for (const NodeId node : picked.group)
        for (const Finding* finding : document_.snapshot()->survey.at(node))
            if (finding->match && !finding->key.fusion->isMinor && node == finding->nodes.front() &&
                std::ranges::all_of(finding->nodes, isFramed))
                picked.findings.insert(finding->key);
    document_.selection().set(picked);
}

void GraphView::enter() {
    const Scene::Spot spot = selectedSpot();
    if (!spot || document_.isBusy())
        return;
    const Model& model = document_.model();
    const Outline::Item& item = spot.card->item;
    if (const std::optional<Handle> handle = scene().outline().handleOf(spot.item)) {
        toggle(*handle, spot.rect.center());
    } else if (spot.card->isTerminal()) {
        document_.navigation().goTo({.value = item.value});
    } else if (const auto bodies = model[item.node].bodies(); !bodies.empty() || model.calledBy(model[item.node])) {
        document_.navigation().visit({bodies.empty() ? model.calledBy(model[item.node]) : bodies.front()});
    }
}

void GraphView::toggle(const Handle& handle, QPointF point) {
    // The nearest card is selected, since the view keeps the selection in place across the new layout.
    const Scene::Spot spot = scene().spotNear(point, &Scene::Spot::operator bool);
    if (document_.isBusy() || !spot)
        return;
    const Outline::Item item = spot.card->item;
    document_.selection().set(item.node ? SelectedItems{.node = item.node} : SelectedItems{.value = item.value});
    document_.navigation().adjust(document_.navigation().viewpoint().toggled(handle));
}

void GraphView::foldAround() {
    const Scene::Spot spot = selectedSpot();
    if (!spot || spot.card->isTerminal())
        return;
    const Outline& outline = scene().outline();
    moduleFinder_.start(
        [&document = document_, snapshot = document_.snapshot(), node = spot.card->item.node,
         fold = spot.card->isFold() ? outline.handleOf(spot.item)->group : ""](const Progress& /*progress*/) {
            return [&document, snapshot, module = moduleAround(snapshot->revision.model, node, fold)] {
                if (snapshot != document.snapshot())
                    return;
                if (module.empty())
                    emit document.noted("This lies in no module.");
                else
                    document.navigation().adjust(
                        document.navigation().viewpoint().toggled({.group = module, .isOpen = true}));
            };
        });
}

void GraphView::keyPressEvent(QKeyEvent* event) {
    const bool isArrow =
        event->key() >= Qt::Key_Left && event->key() <= Qt::Key_Down && event->modifiers() == Qt::NoModifier;
    if (const Scene::Spot spot = selectedSpot(); spot && isArrow)
        walk(spot, event->key());
    else if (event->key() == Qt::Key_Return && spot)
        enter();
    else if (event->key() != Qt::Key_Return)
        Canvas::keyPressEvent(event);
    else if (const Scene::Spot middle = scene().spotNear(visibleArea().center(), &Scene::Spot::operator bool))
        document_.selection().set(itemsAt(middle));
}

void GraphView::walk(const Scene::Spot& from, int key) {
    // In a horizontal layout, left and right lead along the wires, as up and down do otherwise.
    static const std::map<int, int> turned{{Qt::Key_Left, Qt::Key_Up},
                                           {Qt::Key_Right, Qt::Key_Down},
                                           {Qt::Key_Up, Qt::Key_Left},
                                           {Qt::Key_Down, Qt::Key_Right}};
    if (scene().isHorizontal())
        key = turned.at(key);
    int next = -1;
    if (key == Qt::Key_Up || key == Qt::Key_Down) {
        const layout::Diagram::Box& box = scene().outline().diagram()[from.item];
        alternatives_.clear();
        for (const layout::Link link : key == Qt::Key_Up ? box.incoming : box.outgoing)
            alternatives_.push_back(key == Qt::Key_Up ? link.from : link.to);
        const auto centre = [this](int item) { return scene().spotOf(item).rect.center(); };
        std::ranges::sort(alternatives_, {},
                          [&](int item) { return std::pair(scene().flow().map(centre(item)).x(), item); });
        if (!alternatives_.empty())
            next = std::ranges::min(alternatives_, {},
                                    [&](int item) { return (centre(item) - from.rect.center()).manhattanLength(); });
    } else if (const auto here = std::ranges::find(alternatives_, from.item); here != alternatives_.end()) {
        const auto count = std::ssize(alternatives_);
        next = alternatives_[(here - alternatives_.begin() + (key == Qt::Key_Left ? count - 1 : 1)) % count];
    }
    if (const Scene::Spot spot = scene().spotOf(next)) {
        SelectedItems picked = itemsAt(spot);
        picked.findings.insert_range(scene().findingsAt(spot.rect.center()) | std::views::take(1));
        document_.selection().set(picked);
        reveal(spot.rect);
    }
}

void GraphView::mousePressEvent(QMouseEvent* event) {
    if (const auto grip = event->button() == Qt::LeftButton ? gripAt(event->position()) : std::nullopt) {
        drag_.emplace(*grip, event->position());
        return;
    }
    // The context menu is about the card under the pointer, unless that is part of what is selected.
    const QPointF point = toScene(event->position());
    if (event->button() == Qt::RightButton && scene().spotAt(point) && !isSelectedAt(point))
        selectAt(point, {});
    Canvas::mousePressEvent(event);
}

void GraphView::revealSelection() {
    QRectF area;
    for (const MatchKey key : document_.selection().items().findings)
        if (const QRectF bounds = scene().areaOf(*document_.snapshot()->survey.find(key));
            area.isNull() || (!visibleArea().intersects(area) && visibleArea().intersects(bounds)))
            area = bounds;
    if (const Finding* finding = document_.selection().finding(); finding && finding->blocker && !hasRoomFor(area))
        area = scene().spotOf(finding->blocker).rect;
    if (area.isNull())
        area = selectedSpot().rect;
    if (!area.isNull())
        reveal(area);
}

std::vector<GraphView::Grip> GraphView::grips() const {
    const NodeId id = selected().node;
    const Scene::Spot spot = id && zoom() > 0.5 && document_.model().has(id) ? scene().spotOf(id) : Scene::Spot();
    if (!spot || spot.card->isFold() || spot.card->item.node != id)
        return {};
    const std::vector<ValueId>& inputs = document_.model()[id].inputs;
    std::vector<Grip> found;
    for (const Wire& wire : spot.band->wires)
        if (const QRectF tip = wire.arrow.boundingRect();
            std::ranges::contains(inputs, wire.value) && grown(spot.card->rect, 4).intersects(tip))
            found.push_back({{id, static_cast<std::uint32_t>(std::ranges::find(inputs, wire.value) - inputs.begin())},
                             tip.center() + spot.rect.topLeft() - spot.card->rect.topLeft()});
    return found;
}

std::optional<GraphView::Grip> GraphView::gripAt(QPointF inView) const {
    for (const Grip& grip : grips())
        if (QLineF(toView(grip.inScene), inView).length() <= gripRadius + 2)
            return grip;
    return {};
}

ValueId GraphView::valueAt(QPointF inView) const {
    if (const Scene::Spot spot = scene().spotAt(toScene(inView)); spot && !spot.card->isFold())
        return spot.card->isTerminal() ? spot.card->item.value : document_.model()[spot.card->item.node].output(0);
    const Wire* wire = scene().wireAt(toScene(inView));
    return wire ? wire->value : ValueId();
}

void GraphView::paintEvent(QPaintEvent* event) {
    Canvas::paintEvent(event);
    QPainter painter(this);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(QPen(theme::selection, 2));
    painter.setBrush(theme::current().card);
    if (drag_)
        painter.drawLine(toView(drag_->first.inScene), drag_->second);
    for (const Grip& grip : grips())
        painter.drawEllipse(toView(grip.inScene), gripRadius - 1, gripRadius - 1);
}

void GraphView::mouseMoveEvent(QMouseEvent* event) {
    if (drag_) {
        drag_->second = event->position();
        const ValueId value = valueAt(event->position());
        setLit(value ? std::vector{value} : std::vector<ValueId>());
        return;
    }
    Canvas::mouseMoveEvent(event);
    if (event->buttons() == Qt::NoButton && gripAt(event->position()))
        setCursor(Qt::CrossCursor);
}

void GraphView::mouseReleaseEvent(QMouseEvent* event) {
    const auto drag = std::exchange(drag_, {});
    if (!drag) {
        Canvas::mouseReleaseEvent(event);
        return;
    }
    setLit({});
    const Use use = drag->first.use;
    const ValueId value =
        gripAt(event->position()) || !document_.model().has(use.node) ? ValueId() : valueAt(event->position());
    if (value && value != document_.model()[use.node].input(use.input))
        emit rewired(use, value);
}

} // namespace fuselens::ui
