// The part of GraphView that lets the end of a wire be dragged to another value.
#include "ui/panels/graph_view.h"

#include <QPainter>

#include <algorithm>
#include <utility>

namespace fuselens::ui {
namespace {

constexpr double gripRadius = 5;

} // namespace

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
