#include "ui/canvas/scene.h"

#include "ui/canvas/band_maker.h"

#include <QPainterPathStroker>
#include <QScopeGuard>

#include <atomic>
#include <future>

namespace fuselens::ui {

namespace {

constexpr int rowGap = 36;
constexpr int rowGapOfChange = 20;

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
}

Scene::Scene(const Model& model, const Viewpoint& viewpoint, const Scene* earlier, const SceneOptions& options) {
    const auto different =
        earlier && earlier->outline_.viewpoint() == viewpoint ? updateFrom(*earlier, model, options) : std::nullopt;
    if (!different) {
        outline_ = Outline(model, viewpoint);
        plan_ = layout::Plan(outline_.diagram(), matchesAsGroups(outline_, options.survey),
                             earlier ? earlier->plan_.cuts() : layout::Plan::Cuts());
    }
    makeBands(earlier && earlier->outline_.viewpoint().details == viewpoint.details ? earlier : nullptr, different,
              options);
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
            const layout::Segment geometry = layout::arrange(plan_, pending[next], draft.blocks, rowGap);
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

    for (double top = 0; PlacedBand& placed : bands_) {
        placed.top = top;
        top = placed.bottom();
        bounds_ |= placed.band->bounds.translated(0, placed.top);
    }
}

std::span<const Scene::PlacedBand> Scene::bandsIn(const QRectF& area) const {
    const auto first =
        std::ranges::partition_point(bands_, [&](const PlacedBand& b) { return b.bottom() < area.top(); });
    return {first,
            std::partition_point(first, bands_.end(), [&](const PlacedBand& b) { return b.top <= area.bottom(); })};
}

Scene::Spot Scene::spotOf(int item) const {
    if (item < 0)
        return {};
    const PlacedBand& placed = bands_[plan_.segmentOf(item)];
    const Card& card = placed.band->cards[plan_.placeOf(item)];
    return {&card, placed.band.get(), card.rect.translated(0, placed.top), item};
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
    const double y = std::clamp(point.y(), bounds_.top(), bounds_.bottom());
    std::vector<Spot> spots = spotsIn({bounds_.left(), y - reach, bounds_.width(), 2 * reach});
    std::erase_if(spots, std::not_fn(accepts));
    const auto distance = [&](const Spot& spot) { return (spot.rect.center() - point).manhattanLength(); };
    return spots.empty() ? Spot() : std::ranges::min(spots, {}, distance);
}

const Handle* Scene::handleAt(QPointF point) const {
    for (const PlacedBand& placed : bandsIn(around(point))) {
        const QPointF local = point - QPointF(0, placed.top);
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
            if (highlight.badgeRect.contains(point - QPointF(0, placed.top)))
                return &highlight.key;
    return nullptr;
}

const Tag* Scene::tagAt(QPointF point) const {
    for (const PlacedBand& placed : bandsIn(around(point)))
        for (const Tag& tag : placed.band->tags)
            if (tag.rect.contains(point - QPointF(0, placed.top)))
                return &tag;
    return nullptr;
}

const Wire* Scene::wireAt(QPointF point) const {
    for (const PlacedBand& placed : bandsIn(around(point)))
        for (const QPointF local = point - QPointF(0, placed.top); const Wire& wire : placed.band->wires)
            if (wire.label.contains(local) || (wire.bounds.contains(local) && isNear(wire.path, local, 4)))
                return &wire;
    return nullptr;
}

std::vector<MatchKey> Scene::findingsAt(QPointF point) const {
    std::multimap<std::tuple<bool, Finding::Kind, std::size_t>, MatchKey> found;
    for (const PlacedBand& placed : bandsIn(around(point))) {
        const QPointF local = point - QPointF(0, placed.top);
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
