#include "ui/canvas/band_maker.h"

#include "core/base/hash.h"
#include "core/base/sort_unique.h"
#include "ui/canvas/label_places.h"
#include "ui/canvas/text.h"

#include <QLineF>

namespace fuselens::ui {
namespace {

constexpr double labelHeight = 13;

QRectF rectOf(const layout::Rect& rect) {
    return {rect.x, rect.y, rect.width, rect.height};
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
            hash.add(outline_[far].key, outline_.grouping()[outline_[link.from].group].title);
    };
    hash.add(model_.operators());
    for (const int item : plan_.boxesOf(segment)) {
        hash.add(cards_.signatureOf(item));
        for (const int frame : framesAround(item))
            hash.add(outline_.grouping()[frame].key, outline_.grouping()[frame].title, outline_.grouping()[frame].body);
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

QString BandMaker::labelOf(layout::Link link) {
    const ValueId value{link.value};
    const Facts& facts = model_[value].facts;
    const auto& run = outline_.viewpoint().runShapes;
    QString shape;
    if (run && run->contains(value))
        shape = textOf({std::from_range, run->at(value)});
    else if (facts.shape)
        shape = textOf(*facts.shape);
    const auto hasSameType = [&](layout::Link read) { return model_[ValueId{read.value}].facts.type == facts.type; };
    if (!run || facts.type == ElementType::Unknown ||
        std::ranges::any_of(outline_.diagram()[link.from].incoming, hasSameType))
        return shape;
    return (qt(nameOf(facts.type)) + " " + shape).trimmed();
}

Wire BandMaker::wireOf(const layout::Route& route) {
    const auto at = [&](std::size_t i) { return QPointF(route.points[i].x, route.points[i].y); };
    Wire wire{.value = {route.link.value}, .path = QPainterPath(at(0)), .shape = labelOf(route.link)};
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
    QString name = shortened(qt(shortName(model_[ValueId{link.value}].name)));
    if (values.size() > 1)
        name = qt(counted(values.size(), "value"));
    else if (const Outline::Item& producer = outline_[link.from]; producer.kind == Outline::Item::Kind::Fold)
        name = shortened(qt(outline_.grouping()[producer.group].title).section(" · ", 0, 0));
    while (rowWidths_.widthOf(name) > tag.rect.width - 24)
        name = shortened(name, name.size() - 2);
    const std::array arrows = isHorizontal() ? std::array{"→ ", "← "} : std::array{"↓ ", "↑ "};
    return {rectOf(tag.rect), arrows.at(tag.isIncoming) + name, outline_[tag.isIncoming ? link.from : link.to]};
}

/// Places each frame's title, and each value's shape once, where they overlap nothing.
void BandMaker::placeLabels(Band& band, const layout::Segment& geometry, int segment) {
    LabelPlaces places(band, isHorizontal());
    // A label may widen the band, but not lengthen it.
    const auto makeRoomFor = [&](const QRectF& label) {
        band.bounds |=
            isHorizontal() ? QRectF(0, label.top(), 1, label.height()) : QRectF(label.left(), 0, label.width(), 1);
    };
    for (Frame& frame : band.frames) {
        frame.label =
            places.forTitle(frame.rect, {rowWidths_.widthOf(frame.title) + 2 * theme::padding, theme::rowHeight});
        makeRoomFor(frame.label);
    }
    if (!outline_.viewpoint().details.shapes || options_.fateOf)
        return;
    for (const Frame& frame : band.frames)
        places.avoid(frame.rect);
    std::set<ValueId> labelled;
    for (auto [wire, route] : std::views::zip(band.wires, geometry.routes)) {
        const int producer = placeIn(segment, route.link.from);
        if (wire.shape.isEmpty() || producer < 0 || labelled.contains(wire.value))
            continue;
        wire.label =
            places.beside(wire.path, band.cards[producer].rect, {rowWidths_.widthOf(wire.shape) + 2, labelHeight});
        if (wire.label.isNull())
            continue;
        labelled.insert(wire.value);
        wire.bounds |= wire.label;
        makeRoomFor(wire.label);
    }
}

Highlight BandMaker::highlightOf(const Finding& finding, int segment) const {
    constexpr std::array endings{"", " · blocked", " · near miss", " · never here", "", " · slower"};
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
