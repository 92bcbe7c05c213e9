#include "ui/canvas/scene.h"

#include "core/picture/layout/columns.h"
#include "ui/canvas/band_maker.h"
#include "ui/canvas/joins.h"

#include <QPainterPathStroker>
#include <QScopeGuard>

#include <atomic>
#include <future>

namespace fuselens::ui {

namespace {

constexpr int rowGapOfChange = 20;
/// The graph's area in a window of 1280×720, less its borders.
constexpr QSizeF smallScreen(856, 536);

/// An overview is denser than a graph of nodes, and a horizontal wire must be as long as its label.
layout::Style styleOf(const Viewpoint& viewpoint) {
    layout::Style style;
    if (viewpoint.folding.base != Folding::Base::Nothing)
        style = {.rowGap = 26, .tagWidth = 96};
    if (viewpoint.details.orientation == Orientation::Horizontal) {
        style.direction = layout::Direction::Right;
        style.rowGap = viewpoint.details.shapes ? 112 : style.rowGap;
    }
    return style;
}

layout::Rect layoutRectOf(const QRectF& rect) {
    return {rect.x(), rect.y(), rect.width(), rect.height()};
}

QRectF around(QPointF point) {
    return grown({point, point}, 2 * highlightMargin);
}

bool isNear(const QPainterPath& path, QPointF point, double distance) {
    QPainterPathStroker stroker;
    stroker.setWidth(2 * distance);
    return stroker.createStroke(path).contains(point);
}

/// Makes each finding a group of the plan, so that it stays in one band if possible.
layout::Plan::GroupOf matchesAsGroups(const Outline& outline, const Survey* survey) {
    return [&outline, survey](int item) {
        const Finding* group = nullptr;
        if (survey && outline[item].kind == Outline::Item::Kind::Node)
            for (const Finding* finding : survey->at(outline[item].node))
                group = finding->key.fusion->isMinor ? group : finding;
        return group;
    };
}

} // namespace

Scene::Scene(Outline outline, const SceneOptions& options)
    : outline_(std::move(outline)), plan_(outline_.diagram(), matchesAsGroups(outline_, options.survey)) {
    makeBands(nullptr, {}, options);
    wrapIntoColumns(options);
}

Scene::Scene(const Model& model, const Viewpoint& viewpoint, const Scene* earlier, const SceneOptions& options) {
    if (earlier && earlier->orientation_ == Orientation::Columns)
        earlier = nullptr;
    const auto different =
        earlier && earlier->outline_.viewpoint() == viewpoint ? updateFrom(*earlier, model, options) : std::nullopt;
    if (!different) {
        outline_ = Outline(model, viewpoint);
        plan_ = layout::Plan(outline_.diagram(), matchesAsGroups(outline_, options.survey),
                             earlier ? earlier->plan_.cuts() : layout::Plan::Cuts());
    }
    const bool looksAlike = earlier && earlier->outline_.viewpoint().details == viewpoint.details &&
                            earlier->outline_.viewpoint().runShapes == viewpoint.runShapes;
    makeBands(looksAlike ? earlier : nullptr, different, options);
    wrapIntoColumns(options);
}

std::array<Scene, 2> Scene::beforeAndAfter(const Change& change, const Sides& sides) {
    std::array<Scene, 2> scenes;
    std::array<SceneOptions, 2> options;
    const std::array fates{Card::Fate::Removed, Card::Fate::Added};
    std::vector<BandMaker> makers;
    std::array<BandMaker::Draft, 2> drafts;
    for (const auto [scene, outline, own, draft, fate] :
         std::views::zip(scenes, sides.outlines, options, drafts, fates)) {
        scene.outline_ = outline;
        scene.plan_ = layout::Plan::uncut(outline.diagram());
        own.fateOf = [&change, changed = fate](NodeId id) {
            return change.kept.contains(id) ? Card::Fate::Kept : changed;
        };
        own.isBrief = [&change](NodeId id) { return change.isBrief(id); };
        draft = makers.emplace_back(scene.outline_, scene.plan_, own).draft(0, {});
        for (layout::Block& block : draft.blocks | std::views::take(sides.inputCount))
            block.row = layout::Row::First;
        for (layout::Block& block : draft.blocks | std::views::reverse | std::views::take(sides.outputCount))
            block.row = layout::Row::Last;
    }
    const auto geometries = layout::arrangeAligned({&scenes[0].plan_, &scenes[1].plan_},
                                                   {drafts[0].blocks, drafts[1].blocks}, rowGapOfChange);
    for (const auto [scene, maker, draft, geometry] : std::views::zip(scenes, makers, drafts, geometries))
        scene.bands_ = {{std::make_shared<Band>(maker.finish(std::move(draft), geometry))}};
    scenes[0].bounds_ = scenes[1].bounds_ = scenes[0].bands_[0].band->bounds | scenes[1].bands_[0].band->bounds;
    return scenes;
}

std::optional<std::vector<int>> Scene::updateFrom(const Scene& earlier, const Model& model,
                                                  const SceneOptions& options) {
    const auto& changedNodes = options.survey ? options.survey->changedNodes() : std::optional(std::vector<NodeId>());
    if (!changedNodes)
        return {};
    outline_ = earlier.outline_;
    auto touched = outline_.moveTo(model);
    if (!touched)
        return {};
    for (const NodeId node : *changedNodes)
        if (outline_.itemOf(node) >= 0)
            touched->push_back(outline_.itemOf(node));
    plan_ = earlier.plan_;
    return plan_.moveTo(outline_.diagram(), *touched, matchesAsGroups(outline_, options.survey));
}

void Scene::makeBands(const Scene* earlier, const std::optional<std::vector<int>>& different,
                      const SceneOptions& options) {
    std::unordered_map<std::size_t, std::shared_ptr<const Band>> known;
    if (earlier)
        for (const PlacedBand& placed : earlier->bands_)
            known[placed.signature] = placed.band;

    const Viewpoint& viewpoint = outline_.viewpoint();
    if (viewpoint.details.orientation == Orientation::Horizontal)
        orientation_ = Orientation::Horizontal;
    bands_.resize(plan_.segmentCount());
    std::vector<int> pending;
    for (int segment = 0; segment < plan_.segmentCount(); ++segment)
        if (earlier && different && !std::ranges::binary_search(*different, segment))
            bands_[segment] = earlier->bands_[earlier->plan_.segmentOf(plan_.boxesOf(segment).front())];
        else
            pending.push_back(segment);

    std::atomic<std::size_t> taken = 0;
    const auto work = [&](const Progress& progress) {
        BandMaker maker(outline_, plan_, options);
        for (std::size_t next = taken++; next < pending.size(); next = taken++) {
            progress("Laying out", next, pending.size());
            const std::vector<const Finding*> findings = maker.findingsIn(pending[next]);
            PlacedBand& placed = bands_[pending[next]];
            placed.signature = maker.signatureOf(pending[next], findings);
            if (const auto kept = known.find(placed.signature); kept != known.end()) {
                placed.band = kept->second;
                continue;
            }
            BandMaker::Draft draft = maker.draft(pending[next], findings);
            const layout::Segment geometry = layout::arrange(plan_, pending[next], draft.blocks, styleOf(viewpoint));
            placed.band = std::make_shared<Band>(maker.finish(std::move(draft), geometry));
        }
    };
    // A second thread has to load the fonts first, which pays only on a large graph.
    auto helper = std::async(pending.size() > 60 ? std::launch::async : std::launch::deferred, work, Progress());
    {
        const auto stopHelper = qScopeGuard([&] { taken = pending.size(); });
        work(options.progress);
    }
    helper.get();
    placeBands();
}

void Scene::placeBands() {
    bounds_ = {};
    double end = 0;
    for (PlacedBand& placed : bands_) {
        if (orientation_ == Orientation::Columns) {
            placed.origin = {end + gutterBefore(*placed.band) - placed.band->bounds.left(), 0};
            end = placed.rect().right();
            for (const Wire& join : joinsInto(placed))
                bounds_ |= join.path.controlPointRect();
        } else {
            placed.origin = flow().map(QPointF(0, end));
            end = flow().mapRect(placed.rect()).bottom();
        }
        bounds_ |= placed.rect();
    }
}

double Scene::zoomOnSmallScreen() const {
    return std::min(smallScreen.width() / bounds_.width(), smallScreen.height() / bounds_.height());
}

void Scene::wrapIntoColumns(const SceneOptions& options) {
    constexpr int mostCards = 80;
    constexpr int mostColumns = 4;
    const Viewpoint& viewpoint = outline_.viewpoint();
    if (viewpoint.details.orientation != Orientation::Columns || viewpoint.folding.base == Folding::Base::Nothing ||
        std::ranges::contains(viewpoint.folding.chosen | std::views::values, false) || bands_.size() != 1 ||
        outline_.diagram().size() > mostCards)
        return;
    std::vector<layout::Rect> boxes;
    for (int item = 0; item < outline_.diagram().size(); ++item)
        boxes.push_back(layoutRectOf(spotOf(item).rect));
    std::vector<layout::Rect> frames;
    for (const Frame& frame : bands_.front().band->frames)
        frames.push_back(layoutRectOf(frame.rect));
    // Columns are harder to follow, so they must gain a good deal, and each further one a little more.
    double wanted = std::max(1.2 * zoomOnSmallScreen(), 1.1 * theme::legibleZoom);
    for (int count = 2; count <= mostColumns && zoomOnSmallScreen() < 0.9 * theme::readableZoom; ++count) {
        const auto columns = layout::columnsOf(outline_.diagram(), boxes, frames, count);
        if (columns.empty())
            return;
        Scene wrapped = *this;
        wrapped.orientation_ = Orientation::Columns;
        wrapped.plan_ = layout::Plan::cutInto(outline_.diagram(), columns);
        wrapped.makeBands(nullptr, {}, options);
        if (const double zoom = wrapped.zoomOnSmallScreen(); zoom > wanted) {
            wanted = 1.04 * zoom;
            *this = std::move(wrapped);
        }
    }
}

std::span<const Scene::PlacedBand> Scene::bandsIn(const QRectF& area) const {
    if (orientation_ == Orientation::Columns)
        return bands_;
    const QTransform downwards = flow();
    const QRectF wanted = downwards.mapRect(area);
    const auto first = std::ranges::partition_point(
        bands_, [&](const PlacedBand& b) { return downwards.mapRect(b.rect()).bottom() < wanted.top(); });
    return {first, std::partition_point(first, bands_.end(), [&](const PlacedBand& b) {
                return downwards.map(b.origin).y() <= wanted.bottom();
            })};
}

std::vector<Wire> Scene::joinsInto(const PlacedBand& placed) const {
    if (&placed == bands_.data())
        return {};
    const PlacedBand& before = *std::prev(&placed);
    std::vector<Join> joins;
    for (const auto& [value, end] : placed.band->inPorts)
        if (const auto port = before.band->outPorts.find(value); port != before.band->outPorts.end())
            joins.push_back({value, port->second + before.origin, end + placed.origin});
    return orientation_ == Orientation::Columns ? wiresThroughGutter(joins, before.rect().right())
                                                : wiresAcrossGap(joins, flow());
}

Scene::Spot Scene::spotOf(int item) const {
    if (item < 0)
        return {};
    const PlacedBand& placed = bands_[plan_.segmentOf(item)];
    const Card& card = placed.band->cards[plan_.placeOf(item)];
    return {&card, placed.band.get(), card.rect.translated(placed.origin), item};
}

Scene::Spot Scene::spotOf(const Outline::Item& item) const {
    const Spot producer = item.value ? spotOf(item.value) : spotOf(item.node);
    if (producer && item.kind == Outline::Item::Kind::Output)
        for (const layout::Link link : outline_.diagram()[producer.item].outgoing)
            if (outline_[link.to].key == item.key)
                return spotOf(link.to);
    return producer;
}

QRectF Scene::areaOf(const Finding& finding) const {
    QRectF area;
    for (const NodeId node : finding.nodes)
        if (const Spot spot = spotOf(node))
            area |= grown(spot.rect, highlightMargin);
    return area;
}

std::vector<Scene::Spot> Scene::spotsIn(const QRectF& area) const {
    std::vector<Spot> spots;
    for (const PlacedBand& placed : bandsIn(area))
        for (const int item : plan_.boxesOf(static_cast<int>(&placed - bands_.data())))
            if (const Spot spot = spotOf(item); spot.rect.intersects(area))
                spots.push_back(spot);
    return spots;
}

Scene::Spot Scene::spotAt(QPointF point) const {
    const std::vector<Spot> spots = spotsIn(grown({point, point}, 0.5));
    return spots.empty() ? Spot() : spots.front();
}

Scene::Spot Scene::spotNear(QPointF point, const std::function<bool(const Spot&)>& accepts) const {
    constexpr double reach = 4000;
    const QRectF all = flow().mapRect(bounds_);
    const double y = std::clamp(flow().map(point).y(), all.top(), all.bottom());
    std::vector<Spot> spots = spotsIn(flow().mapRect(QRectF(all.left(), y - reach, all.width(), 2 * reach)));
    std::erase_if(spots, std::not_fn(accepts));
    const auto distance = [&](const Spot& spot) { return (spot.rect.center() - point).manhattanLength(); };
    return spots.empty() ? Spot() : std::ranges::min(spots, {}, distance);
}

const Handle* Scene::handleAt(QPointF point) const {
    for (const PlacedBand& placed : bandsIn(around(point))) {
        const QPointF local = point - placed.origin;
        for (const Frame& frame : placed.band->frames)
            if (frame.label.contains(local))
                return &frame.handle;
        for (const Card& card : placed.band->cards)
            for (const auto [index, row] : std::views::enumerate(card.rows))
                if (row.handle && card.rowRect(index).contains(local))
                    return &*row.handle;
    }
    return nullptr;
}

const MatchKey* Scene::badgeAt(QPointF point) const {
    for (const PlacedBand& placed : bandsIn(around(point)))
        for (const Highlight& highlight : placed.band->highlights)
            if (highlight.badgeRect.contains(point - placed.origin))
                return &highlight.key;
    return nullptr;
}

const Tag* Scene::tagAt(QPointF point) const {
    for (const PlacedBand& placed : bandsIn(around(point)))
        for (const Tag& tag : placed.band->tags)
            if (tag.rect.contains(point - placed.origin))
                return &tag;
    return nullptr;
}

const Wire* Scene::wireAt(QPointF point) const {
    for (const PlacedBand& placed : bandsIn(around(point)))
        for (const QPointF local = point - placed.origin; const Wire& wire : placed.band->wires)
            if (wire.label.contains(local) || (wire.bounds.contains(local) && isNear(wire.path, local, 4)))
                return &wire;
    return nullptr;
}

std::vector<MatchKey> Scene::findingsAt(QPointF point) const {
    std::multimap<std::tuple<bool, Finding::Kind, std::size_t>, MatchKey> found;
    for (const PlacedBand& placed : bandsIn(around(point))) {
        const QPointF local = point - placed.origin;
        const auto covers = [&](int card) {
            return grown(placed.band->cards[card].rect, highlightMargin).contains(local);
        };
        for (const Highlight& h : placed.band->highlights)
            if (h.bounds.contains(local) &&
                (std::ranges::any_of(h.cards, covers) || isNear(h.wires, local, highlightMargin)))
                found.insert({{h.isMinor(), h.kind, h.cards.size()}, h.key});
    }
    return {std::from_range, found | std::views::values};
}

} // namespace fuselens::ui
