#include "ui/canvas/band_maker.h"

#include "core/base/hash.h"
#include "core/base/sort_unique.h"
#include "core/proto/schema.h"
#include "ui/canvas/theme.h"
#include "ui/text.h"

#include <QFontMetricsF>
#include <QLineF>

#include <cmath>
#include <set>

namespace fuselens::ui {

namespace {

constexpr std::size_t rowLimit = 6;
constexpr qsizetype lineLimit = 34;

QString shortened(const QString& text, qsizetype limit = lineLimit) {
    return text.size() <= limit ? text : "…" + text.last(limit - 1);
}

QRectF rectOf(const layout::Rect& rect) {
    return {rect.x, rect.y, rect.width, rect.height};
}

bool isShapeArithmetic(const Model& model, ValueId value) {
    const Node* producer = model.producerOf(value);
    return producer && (model[value].facts.elements || producer->is("Shape"));
}

struct Hash {
    std::size_t value = 0;

    template <typename... Parts>
    void add(const Parts&... parts) {
        ((value = mix(value, std::hash<Parts>()(parts))), ...);
    }
};

} // namespace

double BandMaker::Ruler::widthOf(const QString& text) {
    double& width = known[text];
    if (width == 0)
        width = metrics.horizontalAdvance(text);
    return width;
}

BandMaker::BandMaker(const Outline& outline, const layout::Plan& plan, const SceneOptions& options)
    : model_(outline.model()), outline_(outline), plan_(plan), options_(options),
      titles_{QFontMetricsF(theme::titleFont())}, rows_{QFontMetricsF(theme::rowFont())} {
    if (!options.survey || !outline.modules())
        return;
    for (const Finding* finding : options.survey->listed())
        if (const int last = outline.itemOf(finding->key.result);
            last >= 0 && outline[last].module != 0 && !finding->key.fusion->isMinor)
            ++(finding->kind == Finding::Kind::Applicable ? tallies_[last].matches : tallies_[last].misses);
}

std::vector<const Finding*> BandMaker::findingsIn(int segment) const {
    std::vector<const Finding*> findings;
    for (const int item : plan_.boxesOf(segment))
        if (options_.survey && outline_[item].kind == Outline::Item::Kind::Node)
            findings.append_range(options_.survey->at(outline_[item].node));
    sortUnique(findings);
    std::ranges::sort(findings, Finding::precedes);
    return findings;
}

std::size_t BandMaker::signatureOf(int segment, const std::vector<const Finding*>& findings) const {
    Hash hash;
    const auto addLink = [&](layout::Link link, int far) {
        const layout::Passage passage = plan_.passageOf(link);
        hash.add(model_.stampOf(ValueId{link.value}), passage);
        if (passage != layout::Passage::Ports)
            hash.add(outline_[far].key);
    };
    hash.add(model_.operators());
    for (const int index : plan_.boxesOf(segment)) {
        const Outline::Item& item = outline_[index];
        hash.add(item.key, item.node, item.value ? model_.stampOf(item.value) : 0);
        if (item.module != 0) {
            const Modules::Module& module = outline_.modules()->all()[item.module];
            const Tally tally = tallies_.contains(index) ? tallies_.at(index) : Tally();
            hash.add(module.path, module.nodeCount, tally.matches, tally.misses);
        } else if (item.node) {
            hash.add(model_.stampOf(item.node), model_.calledBy(model_[item.node]));
            for (const ValueId input : model_[item.node].inputs)
                hash.add(input && model_[input].isStoredConstant() ? model_.stampOf(input) : 0);
        }
        for (const layout::Link link : outline_.diagram()[index].incoming)
            addLink(link, link.from);
        for (const layout::Link link : outline_.diagram()[index].outgoing)
            addLink(link, link.to);
    }
    for (const Finding* finding : findings) {
        hash.add(finding->key.fusion, finding->key.result, finding->kind, finding->blocker);
        for (const NodeId node : finding->nodes)
            hash.add(node);
    }
    return hash.value;
}

Band BandMaker::make(int segment, const std::vector<const Finding*>& findings) {
    Band band;
    std::vector<layout::Size> sizes;
    for (const int item : plan_.boxesOf(segment))
        sizes.push_back(sizeOf(band.cards.emplace_back(cardOf(item))));
    const layout::Segment geometry = layout::arrange(plan_, segment, sizes, options_.isCompact ? 14 : 36);
    band.bounds = rectOf(geometry.bounds);
    for (auto [card, box] : std::views::zip(band.cards, geometry.boxes))
        card.rect = rectOf(box);
    for (const layout::Route& route : geometry.routes)
        band.wires.push_back(wireOf(route));
    for (const layout::Tag& tag : geometry.tags)
        band.tags.push_back(tagOf(tag));
    for (const auto& [value, point] : geometry.inPorts)
        band.inPorts[{value}] = {point.x, point.y};
    for (const auto& [value, point] : geometry.outPorts)
        band.outPorts[{value}] = {point.x, point.y};
    for (const Finding* finding : findings) {
        const Highlight& highlight = band.highlights.emplace_back(highlightOf(*finding, band, geometry, segment));
        band.bounds.setRight(std::max(band.bounds.right(), highlight.bounds.right()));
    }
    placeLabels(band, geometry, segment);
    return band;
}

Card BandMaker::cardOf(int index) const {
    Card card{outline_[index]};
    if (card.isFold()) {
        const Modules::Module& module = outline_.modules()->all()[card.item.module];
        const Tally tally = tallies_.contains(index) ? tallies_.at(index) : Tally();
        card.title = "▸ " + shortened(qt(module.title()));
        card.tooltip = qt(module.path) + "\nDouble-click to unfold";
        card.colour = theme::fold;
        for (const auto& [name, count] :
             {std::pair{"nodes", module.nodeCount}, {"matches", tally.matches}, {"near misses", tally.misses}})
            if (count > 0)
                card.rows.push_back({name, QString::number(count)});
    } else if (card.isTerminal()) {
        const Value& value = model_[card.item.value];
        const bool isOuter = !options_.isCompact && value.graph != options_.graph;
        card.title = (isOuter ? "outer: " : "") + shortened(plain(value.name), options_.isCompact ? 14 : lineLimit);
        card.tooltip = plain(value.name) + "\n" + plain(value.facts.text());
        if (isOuter)
            card.tooltip += "\nFrom " + qt(model_.label(value.graph));
    } else {
        describeNode(card);
    }
    return card;
}

void BandMaker::describeNode(Card& card) const {
    const Node& node = model_[card.item.node];
    card.title = shortened(plain(node.op));
    card.tooltip = qt(model_.label(card.item.node));
    card.colour = theme::colourOf(node);
    card.isShapeArithmetic = isShapeArithmetic(model_, card.item.value);
    for (const auto [index, value] : std::views::enumerate(node.inputs))
        if (value && model_[value].isStoredConstant() && card.rows.size() < rowLimit)
            card.rows.push_back(
                {plain(inputName(model_, node, index)), shortened(qt(model_[value].stored->summary()))});
    if (options_.isCompact) {
        if (card.rows.size() == 1)
            card.title += "  " + shortened(card.rows.front().text, 12);
        card.rows.clear();
    } else if (node.origin) {
        card.rows.push_back({"fused", qt(node.origin->fusion)});
    } else if (!node.bodies().empty() || model_.calledBy(node)) {
        card.title += " ›";
        card.tooltip += "\nDouble-click to step in";
    }
}

layout::Size BandMaker::sizeOf(const Card& card) {
    double width = titles_.widthOf(card.title);
    for (const Card::Row& row : card.rows)
        width = std::max(width, rows_.widthOf(row.name) + theme::padding + rows_.widthOf(row.text));
    const auto rows = static_cast<double>(card.rows.size());
    return {std::max(width, 30.0) + 2 * theme::padding,
            theme::titleHeight + (rows > 0 ? rows * theme::rowHeight + 4 : 0)};
}

const QString& BandMaker::textOf(const Shape& shape) {
    Hash hash;
    for (const Dim& dim : shape)
        hash.add(dim.hash());
    const auto [entry, isNew] = shapeTexts_.try_emplace(hash.value);
    if (isNew)
        entry->second = shortened(plain(shapeText(shape)));
    return entry->second;
}

Wire BandMaker::wireOf(const layout::Route& route) {
    const auto at = [&](std::size_t i) { return QPointF(route.points[i].x, route.points[i].y); };
    const ValueId id{route.link.value};
    const Value& value = model_[id];
    Wire wire{.value = id,
              .path = QPainterPath(at(0)),

              .isShapeArithmetic = isShapeArithmetic(model_, id)};
    if (value.facts.shape && !options_.isCompact)
        wire.shape = textOf(*value.facts.shape);
    wire.path.reserve(static_cast<int>(route.points.size()));
    for (std::size_t i = 1; i + 2 < route.points.size(); i += 3)
        wire.path.cubicTo(at(i), at(i + 1), at(i + 2));
    wire.bounds = grown(wire.path.controlPointRect(), 5);
    if (route.endsAtBox) {
        const QPointF tip = at(route.points.size() - 1);
        const QLineF back(tip, at(route.points.size() - 3));
        const auto wing = [&](double turn) { return tip + QLineF::fromPolar(7, back.angle() + turn).p2(); };
        wire.arrow = {tip, wing(24), wing(-24)};
    }
    return wire;
}

Tag BandMaker::tagOf(const layout::Tag& tag) {
    const layout::Link link = tag.links.front();
    const bool isBundle = tag.links.back().value != link.value;
    QString name =
        isBundle ? qt(counted(tag.links.size(), "value")) : shortened(plain(model_[ValueId{link.value}].name));
    if (const double room = tag.rect.width - 26; rows_.widthOf(name) > room)
        name = shortened(name, static_cast<qsizetype>(static_cast<double>(name.size()) * room / rows_.widthOf(name)));
    return {rectOf(tag.rect), (tag.isIncoming ? "↑ " : "↓ ") + name, outline_[tag.isIncoming ? link.from : link.to]};
}

/// Each value gets its shape once, beside the start of a wire, where that covers nothing.
void BandMaker::placeLabels(Band& band, const layout::Segment& geometry, int segment) {
    std::vector<QRectF> taken(std::from_range, band.cards | std::views::transform(&Card::rect));
    taken.append_range(band.tags | std::views::transform(&Tag::rect));
    std::set<ValueId> labelled;
    for (auto [wire, route] : std::views::zip(band.wires, geometry.routes)) {
        const int giver = placeIn(segment, route.link.from);
        if (wire.shape.isEmpty() || giver < 0 || labelled.contains(wire.value))
            continue;
        const QSizeF size(rows_.widthOf(wire.shape) + 2, 13);
        const QPointF start = wire.path.elementAt(0);
        const QPointF next = wire.path.elementAt(3);
        const double x = std::lerp(start.x(), next.x(), std::min(1.0, 17 / std::max(1.0, next.y() - start.y())));
        for (const double left : {x + 12, x - 12 - size.width()})
            if (const QRectF label({left, band.cards[giver].rect.bottom() + 11}, size);
                std::ranges::none_of(taken, [&](const QRectF& other) {
                    return other.top() < label.bottom() && label.top() < other.bottom() && other.intersects(label);
                })) {
                wire.label = taken.emplace_back(label);
                wire.bounds |= label;
                labelled.insert(wire.value);
                band.bounds |= QRectF(label.left(), 0, label.width(), 1);
                break;
            }
    }
}

Highlight BandMaker::highlightOf(const Finding& finding, const Band& band, const layout::Segment& geometry,
                                 int segment) {
    constexpr std::array endings{"", " · blocked", " · near miss", " · never here"};
    Highlight highlight{finding.key, finding.kind, theme::colourOf(*finding.key.fusion),
                        qt(finding.key.fusion->name) + endings.at(static_cast<std::size_t>(finding.kind))};
    const auto placeOf = [&](NodeId node) {
        const int place = node ? placeIn(segment, outline_.itemOf(node)) : -1;
        return place >= 0 && !band.cards[place].isFold() ? place : -1;
    };
    highlight.blocker = placeOf(finding.blocker);
    std::set<int> cards(std::from_range, finding.nodes | std::views::transform(placeOf));
    cards.insert(highlight.blocker);
    cards.erase(-1);
    highlight.cards.assign_range(cards);
    for (const int card : cards) {
        highlight.bounds |= grown(band.cards[card].rect, highlightMargin);
    }
    if (cards.size() > 1)
        for (const auto [wire, route] : std::views::zip(band.wires, geometry.routes))
            if (cards.contains(placeIn(segment, route.link.to)) && cards.contains(placeIn(segment, route.link.from))) {
                highlight.wires.addPath(wire.path);
                highlight.bounds |= grown(wire.path.controlPointRect(), highlightMargin);
            }
    const QRectF last = band.cards[highlight.cards.back()].rect;
    highlight.badgeRect = {last.right() + 4, last.top() + 3, rows_.widthOf(highlight.badge) + 14, 16};
    highlight.bounds |= highlight.badgeRect;
    return highlight;
}

} // namespace fuselens::ui
