#include "ui/canvas/scene.h"

#include "ui/canvas/band_maker.h"

#include <QPainterPath>
#include <QPainterPathStroker>

namespace fuselens::ui {

namespace {

QRectF around(QPointF point) {
    return grown({point, point}, 2 * highlightMargin);
}

bool isNear(const QPainterPath& path, QPointF point, double distance) {
    QPainterPathStroker stroker;
    stroker.setWidth(2 * distance);
    return stroker.createStroke(path).contains(point);
}

int itemIn(const std::vector<int>& items, std::uint32_t index) {
    return index < items.size() ? items[index] : -1;
}

layout::Plan planOf(const Outline& outline, std::span<const Finding> findings, const Scene* earlier) {
    layout::Diagram diagram;
    for (const Outline::Item& item : outline.items)
        diagram.boxes.push_back({item.key});
    for (const Outline::Link& link : outline.links)
        diagram.links.push_back({link.from, link.to, link.value.index});
    for (const auto [group, finding] : std::views::enumerate(findings))
        for (const NodeId node : finding.nodes)
            if (const int item = outline.itemOfNode[node.index];
                item >= 0 && !finding.key.fusion->isMinor && outline.items[item].module == 0)
                diagram.boxes[item].group = static_cast<int>(group);
    std::vector<std::uint32_t> cuts;
    if (earlier && !earlier->bands().empty())
        for (const Scene::PlacedBand& placed : std::span(earlier->bands()).first(earlier->bands().size() - 1))
            cuts.push_back(placed.band->cards.back().item.key);
    return layout::Plan(std::move(diagram), cuts);
}

const Model noModel;

} // namespace

Scene::Scene() : outline_(noModel), plan_(layout::Diagram()) {}

Scene::Scene(const Model& model, Outline outline, std::span<const Finding> findings, const SceneOptions& options)
    : outline_(std::move(outline)), plan_(planOf(outline_, findings, options.earlier)),
      placeOfItem_(outline_.items.size()) {
    for (const std::vector<int>& items : plan_.segments)
        for (const auto [place, item] : std::views::enumerate(items))
            placeOfItem_[item] = static_cast<int>(place);
    std::unordered_map<std::size_t, std::shared_ptr<const Band>> known;
    if (options.earlier)
        for (const PlacedBand& placed : options.earlier->bands_)
            known[placed.signature] = placed.band;

    BandMaker maker(model, outline_, plan_, placeOfItem_, findings, options);
    for (int segment = 0; segment < std::ssize(plan_.segments); ++segment) {
        options.progress("Laying out", segment, plan_.segments.size());
        const std::size_t signature = maker.signatureOf(segment);
        const auto kept = known.find(signature);
        const auto band = kept != known.end() ? kept->second : std::make_shared<Band>(maker.make(segment));
        bands_.push_back({band, bands_.empty() ? 0 : bands_.back().bottom(), signature});
        bounds_ |= band->bounds.translated(0, bands_.back().top);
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
    const PlacedBand& placed = bands_[plan_.segmentOf[item]];
    const Card& card = placed.band->cards[placeOfItem_[item]];
    return {&card, placed.band.get(), card.rect.translated(0, placed.top), item};
}

Scene::Spot Scene::spotOf(NodeId node) const {
    return spotOf(itemIn(outline_.itemOfNode, node.index));
}

Scene::Spot Scene::spotOf(ValueId value) const {
    return spotOf(itemIn(outline_.itemOfValue, value.index));
}

Scene::Spot Scene::spotOf(const Outline::Item& item) const {
    const Spot giver = item.value ? spotOf(item.value) : spotOf(item.node);
    if (giver && item.kind == Outline::Item::Kind::Output)
        for (const int link : plan_.outgoing[giver.item])
            if (const int reader = outline_.links[link].to; outline_.items[reader].key == item.key)
                return spotOf(reader);
    return giver;
}

Scene::Area Scene::areaOf(const Finding& finding) const {
    Area area;
    for (const NodeId node : finding.nodes)
        if (const Spot spot = spotOf(node))
            area.bounds |= grown(spot.rect, highlightMargin);
    if (const Spot last = spotOf(finding.key.result))
        for (const Highlight& highlight : last.band->highlights)
            if (highlight.key == finding.key)
                area.badge = highlight.badgeRect.translated(last.rect.topLeft() - last.card->rect.topLeft());
    area.bounds |= area.badge;
    return area;
}

std::vector<NodeId> Scene::nodesOf(const Spot& spot) const {
    if (!spot.card->isFold())
        return spot.card->isTerminal() ? std::vector<NodeId>() : std::vector{spot.card->item.node};
    std::vector<NodeId> nodes;
    for (const auto [index, item] : std::views::enumerate(outline_.itemOfNode))
        if (item == spot.item)
            nodes.push_back({static_cast<std::uint32_t>(index)});
    return nodes;
}

std::vector<Scene::Spot> Scene::spotsIn(const QRectF& area) const {
    std::vector<Spot> spots;
    for (const PlacedBand& placed : bandsIn(area))
        for (const int item : plan_.segments[&placed - bands_.data()])
            if (const Spot spot = spotOf(item); spot.rect.intersects(area))
                spots.push_back(spot);
    return spots;
}

Scene::Spot Scene::spotAt(QPointF point) const {
    const std::vector<Spot> spots = spotsIn(grown({point, point}, 0.5));
    return spots.empty() ? Spot() : spots.front();
}

Scene::Spot Scene::spotNear(QPointF point, const std::function<bool(const Spot&)>& counts) const {
    constexpr double reach = 4000;
    const double y = std::clamp(point.y(), bounds_.top(), bounds_.bottom());
    std::vector<Spot> spots = spotsIn({bounds_.left(), y - reach, bounds_.width(), 2 * reach});
    std::erase_if(spots, std::not_fn(counts));
    const auto distance = [&](const Spot& spot) { return (spot.rect.center() - point).manhattanLength(); };
    return spots.empty() ? Spot() : std::ranges::min(spots, {}, distance);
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
    std::multimap<std::tuple<bool, bool, Finding::Kind, std::size_t>, MatchKey> found;
    for (const PlacedBand& placed : bandsIn(around(point))) {
        const QPointF local = point - QPointF(0, placed.top);
        const auto covers = [&](int card) {
            return grown(placed.band->cards[card].rect, highlightMargin).contains(local);
        };
        for (const Highlight& h : placed.band->highlights)
            if (const bool isOnBadge = !h.isMinor() && h.badgeRect.contains(local);
                h.bounds.contains(local) &&
                (isOnBadge || std::ranges::any_of(h.cards, covers) || isNear(h.wires, local, highlightMargin)))
                found.insert({{h.isMinor(), !isOnBadge, h.kind, h.cards.size()}, h.key});
    }
    return {std::from_range, found | std::views::values};
}

} // namespace fuselens::ui
