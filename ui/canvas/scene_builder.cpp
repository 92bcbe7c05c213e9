#include "ui/canvas/scene_builder.h"

#include "core/graph/order.h"
#include "core/io/schema.h"
#include "core/layout/layout.h"
#include "ui/canvas/theme.h"
#include "ui/text.h"

#include <QLineF>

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

Scene::Wire wireOf(const layout::Route& route) {
    const auto at = [&](std::size_t i) { return QPointF(route.points[i].x, route.points[i].y); };
    Scene::Wire wire{route.link, QPainterPath(at(0))};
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

} // namespace

double SceneBuilder::Ruler::widthOf(const QString& text) {
    double& width = known[text];
    if (width == 0)
        width = metrics.horizontalAdvance(text);
    return width;
}

SceneBuilder::SceneBuilder(const Model& model, bool isCompact)
    : model_(model), isCompact_(isCompact), titles_{QFontMetricsF(theme::titleFont())},
      rows_{QFontMetricsF(theme::rowFont())} {}

void SceneBuilder::addInput(ValueId value) {
    const QString name = plain(model_[value].name);
    givers_[value] = static_cast<int>(scene_.cards.size());
    scene_.cards.push_back({.value = value,
                            .title = shortened(name, isCompact_ ? 14 : lineLimit),
                            .tooltip = name + "\n" + plain(model_[value].facts.text()),
                            .key = Scene::keyOf(value)});
}

void SceneBuilder::addOutput(ValueId value) {
    if (!givers_.contains(value))
        addInput(value);
    link(value);
    const int giver = givers_[value];
    addInput(value);
    givers_[value] = giver;
    ++scene_.cards.back().key;
}

void SceneBuilder::link(ValueId value) {
    const auto& shape = model_[value].facts.shape;
    scene_.links.push_back({givers_.at(value), static_cast<int>(scene_.cards.size()), value, plain(model_[value].name),
                            shape && !isCompact_ ? shortened(plain(shapeText(*shape))) : QString()});
}

Scene::Card& SceneBuilder::addNode(NodeId id, const std::vector<ValueId>& reads) {
    const Node& node = model_[id];
    const auto first = std::ranges::find_if(node.outputs, &ValueId::operator bool);
    Scene::Card card{.node = id,
                     .value = first == node.outputs.end() ? ValueId() : *first,
                     .title = shortened(plain(node.op)),
                     .tooltip = qt(model_.label(id)),
                     .colour = theme::colourOf(node)};
    card.key = Scene::keyOf(card.value);
    std::set<ValueId> linked;
    for (const auto [index, value] : std::views::enumerate(reads)) {
        if (value && !model_[value].isStoredConstant())
            linked.insert(value);
        else if (value && card.rows.size() < rowLimit)
            card.rows.push_back({plain(inputName(node, index)), shortened(qt(model_[value].stored->summary()))});
    }
    if (isCompact_) {
        if (card.rows.size() == 1)
            card.title += "  " + shortened(card.rows.front().text, 12);
        card.rows.clear();
    } else if (node.origin) {
        card.rows.push_back({"fused", qt(node.origin->fusion)});
    }
    for (const ValueId value : linked)
        if (!givers_.contains(value))
            addInput(value);
    for (const ValueId value : reads)
        if (linked.erase(value) > 0)
            link(value);
    const int index = static_cast<int>(scene_.cards.size());
    scene_.cardByNode[id] = index;
    for (const ValueId output : node.outputs)
        givers_[output] = index;
    return scene_.cards.emplace_back(std::move(card));
}

void SceneBuilder::addHighlight(const Finding& finding) {
    Scene::Highlight highlight{finding.key, finding.kind, qt(finding.key.fusion->name)};
    if (finding.kind != Finding::Kind::Applicable)
        highlight.badge += finding.kind == Finding::Kind::Blocked ? " · blocked" : " · near miss";
    for (const NodeId node : finding.nodes)
        if (scene_.cardByNode.contains(node))
            highlight.cards.push_back(scene_.cardByNode[node]);
    if (scene_.cardByNode.contains(finding.blocker)) {
        highlight.blocker = scene_.cardByNode[finding.blocker];
        if (!std::ranges::contains(highlight.cards, highlight.blocker))
            highlight.cards.push_back(highlight.blocker);
    }
    if (highlight.cards.empty())
        return;
    scene_.highlightByKey[finding.key] = static_cast<int>(scene_.highlights.size());
    scene_.highlights.push_back(std::move(highlight));
}

QSizeF SceneBuilder::sizeOf(const Scene::Card& card) {
    double width = titles_.widthOf(card.title);
    for (const Scene::Card::Row& row : card.rows)
        width = std::max(width, rows_.widthOf(row.name) + theme::padding + rows_.widthOf(row.text));
    const auto rows = static_cast<double>(card.rows.size());
    return {std::max(width, 30.0) + 2 * theme::padding,
            theme::titleHeight + (rows > 0 ? rows * theme::rowHeight + 4 : 0)};
}

void SceneBuilder::place(const std::vector<std::uint32_t>& earlierCuts, const Progress& progress) {
    layout::Diagram diagram{.rowGap = isCompact_ ? 14 : 36};
    for (const Scene::Card& card : scene_.cards) {
        const QSizeF size = sizeOf(card);
        diagram.boxes.push_back({size.width(), size.height(), card.key});
    }
    for (const auto [index, highlight] : std::views::enumerate(scene_.highlights))
        for (const int card : highlight.cards)
            if (!highlight.isMinor())
                diagram.boxes[card].group = static_cast<int>(index);
    for (const Scene::Link& link : scene_.links)
        diagram.links.push_back({link.from, link.to, link.value.index});

    const layout::Layout layout = layout::layOut(diagram, earlierCuts, progress);
    scene_.cuts = layout.cuts;
    for (const auto [index, card] : std::views::enumerate(scene_.cards)) {
        card.rect = rectOf(layout.boxes[index]);
        scene_.cardByKey[card.key] = static_cast<int>(index);
    }
    for (const layout::Segment& segment : layout.segments) {
        Scene::Band& band = scene_.bands.emplace_back(rectOf(segment.bounds), segment.boxes);
        scene_.bounds |= band.bounds;
        band.wires.append_range(segment.routes | std::views::transform(wireOf));
        for (const layout::Tag& tag : segment.tags) {
            const Scene::Link& link = scene_.links[tag.links.front()];
            const bool isBundle = scene_.links[tag.links.back()].value != link.value;
            const QString name = isBundle ? qt(counted(tag.links.size(), "value")) : link.name;
            band.tags.push_back({rectOf(tag.rect),
                                 rows_.metrics.elidedText(name, Qt::ElideLeft, tag.rect.width - 26)
                                     .prepend(tag.isIncoming ? "↑ " : "↓ "),
                                 tag.isIncoming ? link.from : link.to});
        }
        placeLabels(band);
    }
}

/// Each value gets its shape once, beside the start of a wire, where that covers nothing.
void SceneBuilder::placeLabels(Scene::Band& band) {
    std::vector<QRectF> taken;
    for (const int card : band.cards)
        taken.push_back(scene_.cards[card].rect);
    taken.append_range(band.tags | std::views::transform(&Scene::Tag::rect));
    std::set<ValueId> labelled;
    for (Scene::Wire& wire : band.wires) {
        const Scene::Link& link = scene_.links[wire.link];
        const QPointF start = wire.path.elementAt(0);
        const bool leavesCard = grown(scene_.cards[link.from].rect, 3).contains(start);
        if (link.shape.isEmpty() || !leavesCard || labelled.contains(link.value))
            continue;
        const QSizeF size(rows_.widthOf(link.shape) + 2, 13);
        const QPointF next = wire.path.elementAt(3);
        const double x = std::lerp(start.x(), next.x(), std::min(1.0, 17 / std::max(1.0, next.y() - start.y())));
        for (const double left : {x + 12, x - 12 - size.width()})
            if (const QRectF label({left, scene_.cards[link.from].rect.bottom() + 11}, size);
                std::ranges::none_of(taken, [&](const QRectF& other) { return other.intersects(label); })) {
                wire.label = taken.emplace_back(label);
                wire.bounds |= label;
                labelled.insert(link.value);
                break;
            }
    }
}

void SceneBuilder::placeHighlights() {
    std::vector<std::vector<int>> holders(scene_.cards.size());
    for (auto [index, highlight] : std::views::enumerate(scene_.highlights)) {
        for (const int card : highlight.cards) {
            holders[card].push_back(static_cast<int>(index));
            highlight.bounds |= grown(scene_.cards[card].rect, highlightMargin);
        }
        const QRectF last = scene_.cards[std::ranges::max(highlight.cards)].rect;
        highlight.badgeRect = {last.right() + 4, last.top() + 3, rows_.widthOf(highlight.badge) + 14, 16};
        highlight.bounds |= highlight.badgeRect;
        scene_.bounds |= highlight.bounds;
    }
    for (Scene::Band& band : scene_.bands) {
        std::set<int> present;
        for (const int card : band.cards)
            present.insert_range(holders[card]);
        band.highlights.assign_range(present);
        for (const Scene::Wire& wire : band.wires)
            for (const int index : holders[scene_.links[wire.link].to])
                if (std::ranges::binary_search(holders[scene_.links[wire.link].from], index)) {
                    scene_.highlights[index].wires.addPath(wire.path);
                    scene_.highlights[index].bounds |= grown(wire.path.controlPointRect(), highlightMargin);
                }
    }
}

Scene SceneBuilder::finish(const std::vector<std::uint32_t>& earlierCuts, const Progress& progress) && {
    place(earlierCuts, progress);
    placeHighlights();
    return std::move(scene_);
}

Scene sceneOf(const Model& model, GraphId graph, const std::vector<Finding>& findings,
              const std::vector<std::uint32_t>& earlierCuts, const Progress& progress) {
    SceneBuilder builder(model, false);
    for (const ValueId input : model[graph].inputs)
        if (!model[input].isStoredConstant())
            builder.addInput(input);
    const Order order(model);
    for (const NodeId id : order.nodesOf(graph)) {
        const Node& node = model[id];
        if (node.is("Constant") && !node.outputs.empty() && model[node.outputs.front()].isStoredConstant())
            continue;
        std::vector<ValueId> reads = node.inputs;
        reads.append_range(order.captures(id) |
                           std::views::filter([&](ValueId v) { return !model[v].isStoredConstant(); }));
        builder.addNode(id, reads);
    }
    for (const ValueId output : model[graph].outputs)
        builder.addOutput(output);
    for (const Finding& finding : findings)
        builder.addHighlight(finding);
    return std::move(builder).finish(earlierCuts, progress);
}

} // namespace fuselens::ui
