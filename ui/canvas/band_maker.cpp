#include "ui/canvas/band_maker.h"

#include "core/base/hash.h"
#include "core/base/sort_unique.h"
#include "ui/canvas/text.h"

#include <QLineF>

namespace fuselens::ui {
namespace {

constexpr double labelHeight = 13;

QRectF rectOf(const layout::Rect& rect) {
    return {rect.x, rect.y, rect.width, rect.height};
}

/// Tracks the occupied rectangles of a band, indexed by horizontal strip, to find free places for labels.
class Occupancy {
public:
    explicit Occupancy(double height) : strips_(1 + static_cast<std::size_t>(height / stripHeight)) {}

    void take(const QRectF& rect) {
        for (std::size_t strip = stripAt(rect.top()); strip <= stripAt(rect.bottom()); ++strip)
            strips_[strip].push_back(rect);
    }

    /// The wire must consist of cubic Bézier pieces.
    void take(const QPainterPath& wire) {
        for (int i = 0; i + 3 < wire.elementCount(); i += 3)
            takeCurve({wire.elementAt(i), wire.elementAt(i + 1), wire.elementAt(i + 2), wire.elementAt(i + 3)}, 4);
    }

    /// Takes the rectangle if it is free.
    bool claim(const QRectF& rect) {
        const auto overlaps = [&](const QRectF& other) {
            return other.left() < rect.right() && rect.left() < other.right() && other.top() < rect.bottom() &&
                   rect.top() < other.bottom();
        };
        for (std::size_t strip = stripAt(rect.top()); strip <= stripAt(rect.bottom()); ++strip)
            if (std::ranges::any_of(strips_[strip], overlaps))
                return false;
        take(rect);
        return true;
    }

private:
    static constexpr double stripHeight = 48;

    std::size_t stripAt(double y) const {
        return std::min(strips_.size() - 1, static_cast<std::size_t>(std::max(0.0, y / stripHeight)));
    }

    /// A Bézier curve lies within the bounding box of its four points. The curve is halved until that box is thin.
    void takeCurve(const std::array<QPointF, 4>& points, int halvings) {
        const auto& [a, b, c, d] = points;
        const auto [left, right] = std::minmax({a.x(), b.x(), c.x(), d.x()});
        const auto [top, bottom] = std::minmax({a.y(), b.y(), c.y(), d.y()});
        if (halvings == 0 || std::min(right - left, bottom - top) < 8) {
            take(QRectF(QPointF(left - 2, top - 1), QPointF(right + 2, bottom + 1)));
            return;
        }
        const QPointF middle = (a + 3 * b + 3 * c + d) / 8;
        takeCurve({a, (a + b) / 2, (a + 2 * b + c) / 4, middle}, halvings - 1);
        takeCurve({middle, (b + 2 * c + d) / 4, (c + d) / 2, d}, halvings - 1);
    }

    std::vector<std::vector<QRectF>> strips_;
};

/// The approximate x at which the wire first comes down to `y`.
double crossingOf(const QPainterPath& wire, double y) {
    for (int i = 0; i + 3 < wire.elementCount(); i += 3)
        if (const QPointF from = wire.elementAt(i), to = wire.elementAt(i + 3); to.y() >= y)
            return from.x() + (to.x() - from.x()) * std::max(0.0, y - from.y()) / std::max(1.0, to.y() - from.y());
    return wire.currentPosition().x();
}

/// A free place beside the start of the wire, or else beside its end. Null if there is none.
QRectF placeBeside(const QPainterPath& wire, double width, double top, Occupancy& occupancy) {
    const double end = wire.currentPosition().y();
    for (const double y : {top + 11, end - 12 - labelHeight, top + 11 + 2 * labelHeight})
        for (const double gap : {11, 17, 26})
            for (const double x = crossingOf(wire, y + labelHeight / 2); const double left : {x + gap, x - gap - width})
                if (const QRectF label(left, y, width, labelHeight);
                    y > top && label.bottom() < end && occupancy.claim(label))
                    return label;
    return {};
}

/// Places the title on the frame's upper edge, else on its lower edge, else to the right of the frame.
void placeTitle(Frame& frame, double textWidth, Band& band, Occupancy& occupancy) {
    constexpr int step = 12;
    const QSizeF size(textWidth + 2 * theme::padding, theme::rowHeight);
    const auto isPlacedAt = [&](double x, double y) {
        frame.label = {{x, std::clamp(y - size.height() / 2, 0.0, band.bounds.bottom() - size.height())}, size};
        return occupancy.claim(frame.label);
    };
    const auto isPlacedOn = [&](double y) {
        for (int offset = theme::padding; offset < frame.rect.width() - step; offset += step)
            if (isPlacedAt(frame.rect.left() + offset, y))
                return true;
        return false;
    };
    if (!isPlacedOn(frame.rect.top()) && !isPlacedOn(frame.rect.bottom()))
        for (int offset = 0; !isPlacedAt(frame.rect.right() + offset, frame.rect.top());)
            offset += step;
    band.bounds |= QRectF(frame.label.left(), 0, size.width(), 1);
}

} // namespace

BandMaker::BandMaker(const Outline& outline, const layout::Plan& plan, const SceneOptions& options)
    : model_(outline.model()), outline_(outline), plan_(plan), options_(options), cards_(outline, options) {}

std::vector<const Finding*> BandMaker::findingsIn(int segment) const {
    std::vector<const Finding*> findings;
    for (const int item : plan_.boxesOf(segment))
        if (options_.survey && outline_[item].kind == Outline::Item::Kind::Node)
            findings.append_range(options_.survey->at(outline_[item].node));
    sortUnique(findings);
    std::ranges::sort(findings, Finding::precedes);
    return findings;
}

std::vector<int> BandMaker::framesAround(int item) const {
    std::vector<int> frames;
    for (int frame = outline_.frameOf(item); frame != 0; frame = outline_.grouping()[frame].parent)
        frames.insert(frames.begin(), frame);
    return frames;
}

std::size_t BandMaker::signatureOf(int segment, const std::vector<const Finding*>& findings) const {
    Hash hash;
    const auto addLink = [&](layout::Link link, int far) {
        const layout::Routing routing = plan_.routingOf(link);
        hash.add(model_.stampOf(ValueId{link.value}), routing);
        if (routing != layout::Routing::Ports)
            hash.add(outline_[far].key);
    };
    hash.add(model_.operators());
    for (const int item : plan_.boxesOf(segment)) {
        hash.add(cards_.signatureOf(item));
        for (const int frame : framesAround(item))
            hash.add(outline_.grouping()[frame].key, outline_.grouping()[frame].body);
        for (const layout::Link link : outline_.diagram()[item].incoming)
            addLink(link, link.from);
        for (const layout::Link link : outline_.diagram()[item].outgoing)
            addLink(link, link.to);
    }
    for (const Finding* finding : findings) {
        hash.add(finding->key.fusion, finding->key.result, finding->kind, finding->blocker);
        for (const NodeId node : finding->nodes)
            hash.add(node);
    }
    return hash.value;
}

BandMaker::Draft BandMaker::draft(int segment, const std::vector<const Finding*>& findings) {
    Draft draft{segment};
    Band& band = draft.band;
    band.cards.reserve(plan_.boxesOf(segment).size());
    for (const int item : plan_.boxesOf(segment))
        draft.blocks.push_back({cards_.widthOf(band.cards.emplace_back(cards_.cardOf(item))), 0, framesAround(item)});
    for (const Finding* finding : findings)
        if (const Highlight& highlight = band.highlights.emplace_back(highlightOf(*finding, segment));
            !highlight.isMinor()) {
            ++band.cards[highlight.cards.back()].badgeCount;
            double& width = draft.blocks[highlight.cards.back()].width;
            width = std::max(width, rowWidths_.widthOf(highlight.badge) + 2 * theme::padding);
        }
    for (const auto [card, block] : std::views::zip(band.cards, draft.blocks))
        block.height = card.height();
    return draft;
}

Band BandMaker::finish(Draft draft, const layout::Segment& geometry) {
    Band& band = draft.band;
    band.bounds = rectOf(geometry.bounds);
    for (auto [card, box] : std::views::zip(band.cards, geometry.boxes))
        card.rect = rectOf(box);
    band.wires.reserve(geometry.routes.size());
    for (const layout::Route& route : geometry.routes)
        band.wires.push_back(wireOf(route));
    for (const layout::Tag& tag : geometry.tags)
        band.tags.push_back(tagOf(tag));
    for (const auto& [frame, rect] : geometry.frames) {
        const Grouping::Group& group = outline_.grouping()[frame];
        band.frames.push_back({rectOf(rect), "▾ " + shortened(qt(group.title)), {}, group.handle()});
    }
    for (const auto& [value, point] : geometry.inPorts)
        band.inPorts[{value}] = {point.x, point.y};
    for (const auto& [value, point] : geometry.outPorts)
        band.outPorts[{value}] = {point.x, point.y};
    placeHighlights(band, geometry, draft.segment);
    placeLabels(band, geometry, draft.segment);
    return std::move(band);
}

const QString& BandMaker::textOf(const Shape& shape) {
    Hash hash;
    for (const Dim& dim : shape)
        hash.add(dim.hash());
    const auto [entry, isNew] = shapeTexts_.try_emplace(hash.value);
    if (isNew)
        entry->second = shortened(plain(cards_.sizeNames().abbreviate(shapeText(shape))), 44);
    return entry->second;
}

Wire BandMaker::wireOf(const layout::Route& route) {
    const auto at = [&](std::size_t i) { return QPointF(route.points[i].x, route.points[i].y); };
    Wire wire{.value = {route.link.value}, .path = QPainterPath(at(0))};
    if (const auto& shape = model_[wire.value].facts.shape)
        wire.shape = textOf(*shape);
    wire.path.reserve(static_cast<int>(route.points.size()));
    for (std::size_t i = 1; i + 2 < route.points.size(); i += 3)
        wire.path.cubicTo(at(i), at(i + 1), at(i + 2));
    wire.bounds = grown(wire.path.controlPointRect(), 5);
    if (route.endsAtBox) {
        const QPointF tip = at(route.points.size() - 1);
        const QLineF back(tip, at(route.points.size() - 2));
        const auto wing = [&](double angle) { return tip + QLineF::fromPolar(7, back.angle() + angle).p2(); };
        wire.arrow = {tip, wing(24), wing(-24)};
    }
    return wire;
}

Tag BandMaker::tagOf(const layout::Tag& tag) {
    const layout::Link link = tag.links.front();
    const std::set<std::uint32_t> values(std::from_range, tag.links | std::views::transform(&layout::Link::value));
    QString name = values.size() > 1 ? qt(counted(values.size(), "value"))
                                     : shortened(qt(shortName(model_[ValueId{link.value}].name)));
    while (rowWidths_.widthOf(name) > tag.rect.width - 24)
        name = shortened(name, name.size() - 2);
    return {rectOf(tag.rect), (tag.isIncoming ? "↑ " : "↓ ") + name, outline_[tag.isIncoming ? link.from : link.to]};
}

/// Places each frame's title, and each value's shape once, where they overlap nothing.
void BandMaker::placeLabels(Band& band, const layout::Segment& geometry, int segment) {
    Occupancy occupancy(band.bounds.height());
    for (const Card& card : band.cards)
        occupancy.take(grown(card.rect, 4));
    for (const Tag& tag : band.tags)
        occupancy.take(tag.rect);
    for (const Wire& wire : band.wires)
        occupancy.take(wire.path);
    for (Frame& frame : band.frames)
        placeTitle(frame, rowWidths_.widthOf(frame.title), band, occupancy);
    if (!outline_.viewpoint().details.shapes || options_.fateOf)
        return;
    for (const Frame& frame : band.frames)
        for (const QRectF& rect = frame.rect;
             const QLineF& side :
             {QLineF(rect.topLeft(), rect.topRight()), QLineF(rect.topLeft(), rect.bottomLeft()),
              QLineF(rect.topRight(), rect.bottomRight()), QLineF(rect.bottomLeft(), rect.bottomRight())})
            occupancy.take(grown({side.p1(), side.p2()}, 1));
    std::set<ValueId> labelled;
    for (auto [wire, route] : std::views::zip(band.wires, geometry.routes)) {
        const int producer = placeIn(segment, route.link.from);
        // A wire that starts further down comes from a tag.
        if (wire.shape.isEmpty() || producer < 0 || labelled.contains(wire.value) ||
            wire.path.elementAt(0).y > band.cards[producer].rect.bottom() + 2)
            continue;
        wire.label =
            placeBeside(wire.path, rowWidths_.widthOf(wire.shape) + 2, band.cards[producer].rect.bottom(), occupancy);
        if (wire.label.isNull())
            continue;
        labelled.insert(wire.value);
        wire.bounds |= wire.label;
        band.bounds |= QRectF(wire.label.left(), 0, wire.label.width(), 1);
    }
}

Highlight BandMaker::highlightOf(const Finding& finding, int segment) const {
    constexpr std::array endings{"", " · blocked", " · near miss", " · never here", ""};
    Highlight highlight{finding.key, finding.kind, theme::colourOf(*finding.key.fusion, *options_.survey),
                        qt(finding.key.fusion->name) + endings.at(static_cast<std::size_t>(finding.kind))};
    const auto placeOf = [&](NodeId node) {
        const int item = node ? outline_.itemOf(node) : -1;
        return item >= 0 && outline_[item].kind == Outline::Item::Kind::Node ? placeIn(segment, item) : -1;
    };
    highlight.blocker = placeOf(finding.blocker);
    highlight.cards.assign_range(finding.nodes | std::views::transform(placeOf));
    highlight.cards.push_back(highlight.blocker);
    std::erase(highlight.cards, -1);
    sortUnique(highlight.cards);
    return highlight;
}

void BandMaker::placeHighlights(Band& band, const layout::Segment& geometry, int segment) const {
    std::vector<int> badges(band.cards.size());
    for (Highlight& highlight : band.highlights) {
        const auto has = [&](int item) { return std::ranges::binary_search(highlight.cards, placeIn(segment, item)); };
        for (const int card : highlight.cards)
            highlight.bounds |= grown(band.cards[card].rect, highlightMargin);
        if (highlight.cards.size() > 1)
            for (const auto [wire, route] : std::views::zip(band.wires, geometry.routes))
                if (has(route.link.to) && has(route.link.from)) {
                    highlight.wires.addPath(wire.path);
                    highlight.bounds |= grown(wire.path.controlPointRect(), highlightMargin);
                }
        if (const int last = highlight.cards.back(); !highlight.isMinor())
            highlight.badgeRect = band.cards[last].badgeRect(badges[last]++);
    }
}

} // namespace fuselens::ui
