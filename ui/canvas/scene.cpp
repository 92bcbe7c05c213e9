#include "ui/canvas/scene.h"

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

} // namespace

std::span<const Scene::Band> Scene::bandsIn(const QRectF& area) const {
    const auto first =
        std::ranges::partition_point(bands, [&](const Band& b) { return b.bounds.bottom() < area.top(); });
    return {first,
            std::partition_point(first, bands.end(), [&](const Band& b) { return b.bounds.top() <= area.bottom(); })};
}

const Scene::Card* Scene::cardOf(NodeId node) const {
    const auto found = cardByNode.find(node);
    return found == cardByNode.end() ? nullptr : &cards[found->second];
}

const Scene::Card* Scene::cardOf(const Model& model, ValueId value) const {
    if (const Card* producer = cardOf(model[value].producer))
        return producer;
    if (const auto found = cardByKey.find(keyOf(value)); found != cardByKey.end())
        return &cards[found->second];
    return model[value].uses.empty() ? nullptr : cardOf(model[value].uses.front().node);
}

const Scene::Highlight* Scene::highlightOf(MatchKey key) const {
    const auto found = highlightByKey.find(key);
    return found == highlightByKey.end() ? nullptr : &highlights[found->second];
}

const Scene::Card* Scene::cardAt(QPointF point) const {
    for (const Band& band : bandsIn(around(point)))
        for (const int card : band.cards)
            if (cards[card].rect.contains(point))
                return &cards[card];
    return nullptr;
}

const Scene::Tag* Scene::tagAt(QPointF point) const {
    for (const Band& band : bandsIn(around(point)))
        for (const Tag& tag : band.tags)
            if (tag.rect.contains(point))
                return &tag;
    return nullptr;
}

const Scene::Link* Scene::linkAt(QPointF point) const {
    for (const Band& band : bandsIn(around(point)))
        for (const Wire& wire : band.wires)
            if (wire.label.contains(point) || (wire.bounds.contains(point) && isNear(wire.path, point, 4)))
                return &links[wire.link];
    return nullptr;
}

std::vector<const Scene::Highlight*> Scene::highlightsAt(QPointF point) const {
    std::vector<const Highlight*> found;
    const auto covers = [&](int card) { return grown(cards[card].rect, highlightMargin).contains(point); };
    for (const Band& band : bandsIn(around(point)))
        for (const int index : band.highlights)
            if (const Highlight& h = highlights[index];
                h.bounds.contains(point) && !std::ranges::contains(found, &h) &&
                ((!h.isMinor() && h.badgeRect.contains(point)) || std::ranges::any_of(h.cards, covers) ||
                 isNear(h.wires, point, highlightMargin)))
                found.push_back(&h);
    std::ranges::sort(found, {}, [&](const Highlight* h) {
        return std::tuple(h->isMinor(), !h->badgeRect.contains(point), h->kind, h->cards.size());
    });
    return found;
}

} // namespace fuselens::ui
