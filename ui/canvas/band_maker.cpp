#include "ui/canvas/band_maker.h"

#include "core/base/hash.h"
#include "core/io/schema.h"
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

BandMaker::BandMaker(const Model& model, const Outline& outline, const layout::Plan& plan,
                     const std::vector<int>& placeOfItem, std::span<const Finding> findings,
                     const SceneOptions& options)
    : model_(model), outline_(outline), plan_(plan), placeOfItem_(placeOfItem), options_(options),
      findings_(plan.segments.size()), titles_{QFontMetricsF(theme::titleFont())},
      rows_{QFontMetricsF(theme::rowFont())} {
    for (const Finding& finding : findings) {
        for (const NodeId node : finding.nodes)
            if (const int item = outline.itemOfNode[node.index]; item >= 0 && outline.items[item].module == 0)
                if (auto& present = findings_[plan.segmentOf[item]]; present.empty() || present.back() != &finding)
                    present.push_back(&finding);
        const int last = outline.itemOfValue[finding.key.result.index];
        if (last >= 0 && outline.items[last].module != 0 && !finding.key.fusion->isMinor)
            ++(finding.kind == Finding::Kind::Applicable ? tallies_[last].matches : tallies_[last].misses);
    }
}

std::size_t BandMaker::signatureOf(int segment) const {
    Hash hash;
    const auto addLink = [&](int link, int far) {
        hash.add(outline_.links[link].value, plan_.passages[link]);
        if (plan_.passages[link] != layout::Passage::Ports)
            hash.add(outline_.items[far].key);
    };
    for (const int index : plan_.segments[segment]) {
        const Outline::Item& item = outline_.items[index];
        hash.add(item.key, item.node);
        if (item.module != 0) {
            const Modules::Module& module = outline_.modules->all()[item.module];
            const Tally tally = tallies_.contains(index) ? tallies_.at(index) : Tally();
            hash.add(module.path, module.nodeCount, tally.matches, tally.misses);
        } else if (item.node) {
            // After an undo, another fusion may give the same ids to other nodes and constants.
            hash.add(model_[item.node].origin);
            for (const ValueId input : model_[item.node].inputs)
                hash.add(input ? model_[input].stored.get() : nullptr);
        }
        for (const int link : plan_.incoming[index])
            addLink(link, outline_.links[link].from);
        for (const int link : plan_.outgoing[index])
            addLink(link, outline_.links[link].to);
    }
    for (const Finding* finding : findings_[segment]) {
        hash.add(finding->key.fusion, finding->key.result, finding->kind, finding->blocker);
        for (const NodeId node : finding->nodes)
            hash.add(node);
    }
    return hash.value;
}

Band BandMaker::make(int segment) {
    Band band;
    std::vector<layout::Size> sizes;
    for (const int item : plan_.segments[segment])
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
    for (const Finding* finding : findings_[segment]) {
        const Highlight& highlight = band.highlights.emplace_back(highlightOf(*finding, band, geometry, segment));
        band.bounds.setRight(std::max(band.bounds.right(), highlight.bounds.right()));
    }
    placeLabels(band, geometry, segment);
    return band;
}

Card BandMaker::cardOf(int index) const {
    Card card{outline_.items[index]};
    if (card.isFold()) {
        const Modules::Module& module = outline_.modules->all()[card.item.module];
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
            card.rows.push_back({plain(inputName(node, index)), shortened(qt(model_[value].stored->summary()))});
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

Wire BandMaker::wireOf(const layout::Route& route) const {
    const auto at = [&](std::size_t i) { return QPointF(route.points[i].x, route.points[i].y); };
    const ValueId id = outline_.links[route.link].value;
    const Value& value = model_[id];
    Wire wire{.value = id,
              .path = QPainterPath(at(0)),
              .name = plain(value.name),
              .isShapeArithmetic = isShapeArithmetic(model_, id)};
    if (value.facts.shape && !options_.isCompact)
        wire.shape = shortened(plain(shapeText(*value.facts.shape)));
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
    const Outline::Link& link = outline_.links[tag.links.front()];
    const bool isBundle = outline_.links[tag.links.back()].value != link.value;
    QString name = isBundle ? qt(counted(tag.links.size(), "value")) : shortened(plain(model_[link.value].name));
    if (const double room = tag.rect.width - 26; rows_.widthOf(name) > room)
        name = shortened(name, static_cast<qsizetype>(static_cast<double>(name.size()) * room / rows_.widthOf(name)));
    return {rectOf(tag.rect), (tag.isIncoming ? "↑ " : "↓ ") + name,
            outline_.items[tag.isIncoming ? link.from : link.to]};
}

/// Each value gets its shape once, beside the start of a wire, where that covers nothing.
void BandMaker::placeLabels(Band& band, const layout::Segment& geometry, int segment) {
    std::vector<QRectF> taken(std::from_range, band.cards | std::views::transform(&Card::rect));
    taken.append_range(band.tags | std::views::transform(&Tag::rect));
    std::set<ValueId> labelled;
    for (auto [wire, route] : std::views::zip(band.wires, geometry.routes)) {
        const int giver = placeIn(segment, outline_.links[route.link].from);
        if (wire.shape.isEmpty() || giver < 0 || labelled.contains(wire.value))
            continue;
        const QSizeF size(rows_.widthOf(wire.shape) + 2, 13);
        const QPointF start = wire.path.elementAt(0);
        const QPointF next = wire.path.elementAt(3);
        const double x = std::lerp(start.x(), next.x(), std::min(1.0, 17 / std::max(1.0, next.y() - start.y())));
        for (const double left : {x + 12, x - 12 - size.width()})
            if (const QRectF label({left, band.cards[giver].rect.bottom() + 11}, size);
                std::ranges::none_of(taken, [&](const QRectF& other) { return other.intersects(label); })) {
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
        const int place = node ? placeIn(segment, outline_.itemOfNode[node.index]) : -1;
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
            if (const Outline::Link& link = outline_.links[route.link];
                cards.contains(placeIn(segment, link.to)) && cards.contains(placeIn(segment, link.from))) {
                highlight.wires.addPath(wire.path);
                highlight.bounds |= grown(wire.path.controlPointRect(), highlightMargin);
            }
    const QRectF last = band.cards[highlight.cards.back()].rect;
    highlight.badgeRect = {last.right() + 4, last.top() + 3, rows_.widthOf(highlight.badge) + 14, 16};
    highlight.bounds |= highlight.badgeRect;
    return highlight;
}

} // namespace fuselens::ui
