#include "ui/canvas/canvas.h"

#include "ui/canvas/text.h"

#include <QApplication>
#include <QHelpEvent>
#include <QNativeGestureEvent>
#include <QToolTip>

#include <algorithm>
#include <cmath>
#include <utility>

namespace fuselens::ui {
namespace {

constexpr double largestZoom = 4;
constexpr double border = 12;

} // namespace

Canvas::Canvas(QWidget* parent) : QWidget(parent) {
    setAttribute(Qt::WA_OpaquePaintEvent);
    setFocusPolicy(Qt::StrongFocus);
    setMouseTracking(true);
    setMinimumSize(120, 120);
    setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
    connect(this, &Canvas::contentChanged, this, qOverload<>(&QWidget::update));
}

void Canvas::setScene(std::shared_ptr<const Scene> scene) {
    scene_ = std::move(scene);
    // Centre the view on the inputs near the top, or else on the highest card. All of this is as the data flows.
    const QTransform flow = scene_->flow();
    const QRectF bounds = flow.mapRect(scene_->bounds());
    const double room = flow.mapRect(QRectF(rect())).width();
    auto first = scene_->spotsIn(flow.mapRect(QRectF(bounds.topLeft(), QSizeF(bounds.width(), 300))));
    for (Scene::Spot& spot : first)
        spot.rect = flow.mapRect(spot.rect);
    QRectF start = first.empty()
                       ? bounds
                       : std::ranges::min(first, {}, [](const Scene::Spot& spot) { return spot.rect.top(); }).rect;
    const double top = start.top();
    for (QRectF inputs; const Scene::Spot& spot : first)
        if (spot.card->isTerminal() && (inputs | spot.rect).width() < room)
            start = inputs |= spot.rect;
    pin(flow.map(QPointF((bounds.width() < room ? bounds : start).center().x(), top)),
        flow.map(QPointF(room / 2, 3 * border)), 1);
    emit contentChanged();
}

void Canvas::replaceScene(std::shared_ptr<const Scene> scene) {
    // The anchor keeps its place on the screen. It is the selected card, or else the card nearest the middle.
    const auto stays = [&](const Scene::Spot& spot) { return spot && scene->spotOf(spot.card->item); };
    Scene::Spot anchor = scene_->spotOf(selected_.group.empty() ? selected_.node : *selected_.group.begin());
    if (selected_.findings.size() == 1)
        anchor = scene_->spotOf(selected_.findings.begin()->result);
    if (!stays(anchor) || !visibleArea().intersects(anchor.rect))
        anchor = scene_->spotNear(visibleArea().center(), stays);
    const QPointF shift = anchor ? scene->spotOf(anchor.card->item).rect.center() - anchor.rect.center() : QPointF();
    scene_ = std::move(scene);
    pin(topLeft_ + shift, {}, zoom_);
    emit contentChanged();
}

void Canvas::setSelected(SelectedItems selected) {
    selected_ = std::move(selected);
    emit contentChanged();
}

void Canvas::setMarks(std::shared_ptr<const Marks> marks) {
    marks_ = std::move(marks);
    emit contentChanged();
}

void Canvas::setSheet(const std::shared_ptr<const void>& owner, const Sheet& sheet) {
    setMarks({owner, &sheet.marks});
    setScene({owner, &sheet.scene});
}

void Canvas::setLit(std::vector<ValueId> values) {
    lit_ = std::move(values);
    update();
}

double Canvas::fittingZoom(const QRectF& area) const {
    return std::min({1.0, (width() - 2 * border) / area.width(), (height() - 2 * border) / area.height()});
}

void Canvas::pin(QPointF inScene, QPointF inView, double zoom, bool fits) {
    zoom_ = std::clamp(zoom, std::min(fittingZoom(scene_->bounds()), 0.2), largestZoom);
    topLeft_ = inScene - inView / zoom_;
    // Some of the scene stays in view.
    const QSizeF view = visibleArea().size();
    const QRectF& bounds = scene_->bounds();
    topLeft_ = {std::clamp(topLeft_.x(), bounds.left() - 0.95 * view.width(), bounds.right() - 0.05 * view.width()),
                std::clamp(topLeft_.y(), bounds.top() - 0.95 * view.height(), bounds.bottom() - 0.05 * view.height())};
    isFitted_ = fits;
    update();
    emit viewChanged();
}

void Canvas::panBy(QPointF pixels) {
    pin(topLeft_, pixels, zoom_);
}

void Canvas::zoomBy(double factor) {
    pin(visibleArea().center(), QRectF(rect()).center(), zoom_ * factor);
}

void Canvas::fit() {
    pin(scene_->bounds().center(), QRectF(rect()).center(), fittingZoom(scene_->bounds()), true);
}

bool Canvas::hasRoomFor(const QRectF& area) const {
    return fittingZoom(grown(area, border)) >= theme::readableZoom;
}

void Canvas::reveal(const QRectF& area) {
    const double fitting = fittingZoom(grown(area, border));
    if (visibleArea().contains(area) && zoom_ >= std::min(fitting, theme::readableZoom))
        return;
    const double zoom = std::max(zoom_ < theme::readableZoom ? fitting : std::min(zoom_, fitting), theme::readableZoom);
    // If the area is too long to fit, show its end, which matters most.
    const QTransform flow = scene_->flow();
    const QRectF wanted = flow.mapRect(area);
    const double room = flow.mapRect(QRectF(rect())).height();
    const double y = std::max(wanted.center().y(), wanted.bottom() - (room / 2 - border) / zoom);
    pin(flow.map(QPointF(wanted.center().x(), y)), QRectF(rect()).center(), zoom);
}

QString Canvas::tooltipAt(QPointF inScene) const {
    if (const Handle* handle = scene_->handleAt(inScene))
        return tooltip((handle->chip ? plain(scene_->outline().model()[handle->chip].name) + "\n" : "") +
                       (handle->isOpen ? "Click to fold" : "Click to see the nodes"));
    if (const Scene::Spot spot = scene_->spotAt(inScene))
        return tooltip(spot.card->tooltip);
    if (const Tag* tag = scene_->tagAt(inScene))
        return tooltip("Go to " + scene_->spotOf(tag->far).card->tooltip);
    const Wire* wire = scene_->wireAt(inScene);
    const Value* value = wire ? &scene_->outline().model()[wire->value] : nullptr;
    return value ? tooltip(plain(value->name) + "\n" + plain(value->facts.text())) : QString();
}

bool Canvas::event(QEvent* event) {
    if (const auto* help = dynamic_cast<QHelpEvent*>(event); help && event->type() == QEvent::ToolTip) {
        QToolTip::showText(help->globalPos(), tooltipAt(toScene(help->pos())), this);
        return true;
    }
    if (const auto* pinch = dynamic_cast<QNativeGestureEvent*>(event);
        pinch && pinch->gestureType() == Qt::ZoomNativeGesture) {
        pin(toScene(pinch->position()), pinch->position(), zoom_ * (1 + pinch->value()));
        return true;
    }
    return QWidget::event(event);
}

void Canvas::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(this);
    painter.fillRect(rect(), theme::current().paper);
    painter.scale(zoom_, zoom_);
    painter.translate(-topLeft_);
    paintScene(painter, *scene_, visibleArea(), {theme::current(), *marks_, selected_, zoom_, lit_});
    if (rubberBand_) {
        painter.setPen(QPen(theme::selection, 0, Qt::DashLine));
        painter.setBrush(Qt::NoBrush);
        painter.drawRect(*rubberBand_);
    }
}

void Canvas::resizeEvent(QResizeEvent* event) {
    if (isFitted_)
        fit();
    else if (const QSizeF growth = size() - event->oldSize(); event->oldSize().isValid())
        panBy(scene_->isHorizontal() ? QPointF(0, growth.height() / 2) : QPointF(growth.width() / 2, 0));
}

void Canvas::mousePressEvent(QMouseEvent* event) {
    if (event->button() != Qt::RightButton)
        dragStart_ = event->position();
}

void Canvas::hover(QPointF inScene) {
    const Scene::Spot spot = scene_->spotAt(inScene);
    const Wire* wire = spot ? nullptr : scene_->wireAt(inScene);
    ValueId value = wire ? wire->value : ValueId();
    if (spot)
        value = spot.card->item.value;
    if (std::exchange(hovered_, value) != value)
        emit hovered(value);
    const bool isLink = scene_->handleAt(inScene) || scene_->tagAt(inScene) || scene_->badgeAt(inScene);
    setCursor(isLink ? Qt::PointingHandCursor : Qt::ArrowCursor);
}

void Canvas::leaveEvent(QEvent* /*event*/) {
    if (std::exchange(hovered_, {}))
        emit hovered({});
}

void Canvas::mouseMoveEvent(QMouseEvent* event) {
    if (!dragStart_)
        hover(toScene(event->position()));
    if (!dragStart_ ||
        (!isDragging_ && (event->position() - *dragStart_).manhattanLength() < QApplication::startDragDistance()))
        return;
    if (rubberBand_ || (!isDragging_ && event->modifiers().testFlag(Qt::ShiftModifier))) {
        isDragging_ = true;
        rubberBand_ = QRectF(toScene(*dragStart_), toScene(event->position())).normalized();
        update();
        return;
    }
    isDragging_ = true;
    setCursor(Qt::ClosedHandCursor);
    panBy(event->position() - *dragStart_);
    dragStart_ = event->position();
}

void Canvas::mouseReleaseEvent(QMouseEvent* event) {
    const bool isClick = dragStart_ && !isDragging_ && event->button() == Qt::LeftButton;
    dragStart_.reset();
    isDragging_ = false;
    unsetCursor();
    const QPointF point = toScene(event->position());
    if (const auto area = std::exchange(rubberBand_, {})) {
        update();
        emit framed(*area);
    } else if (const Tag* tag = scene_->tagAt(point); isClick && tag) {
        reveal(scene_->spotOf(tag->far).rect);
    } else if (const Handle* handle = scene_->handleAt(point); isClick && handle) {
        emit toggled(Handle(*handle), point);
    } else if (isClick) {
        emit clicked(point, event->modifiers());
    }
}

void Canvas::mouseDoubleClickEvent(QMouseEvent* event) {
    if (!scene_->handleAt(toScene(event->position())))
        emit doubleClicked(toScene(event->position()));
}

void Canvas::wheelEvent(QWheelEvent* event) {
    const QPointF pixels = event->pixelDelta().isNull() ? event->angleDelta() : event->pixelDelta();
    // A mouse's wheel, unlike a touchpad, has one direction, and that should follow the data.
    const bool isTurned = scene_->isHorizontal() && event->pixelDelta().isNull() && pixels.x() == 0;
    if (event->modifiers().testFlag(Qt::ControlModifier))
        pin(toScene(event->position()), event->position(), zoom_ * std::pow(1.0018, event->angleDelta().y()));
    else
        panBy(event->modifiers().testFlag(Qt::ShiftModifier) != isTurned ? pixels.transposed() : pixels);
}

void Canvas::keyPressEvent(QKeyEvent* event) {
    const QTransform flow = scene_->flow();
    const double page = 0.85 * flow.mapRect(QRectF(rect())).height();
    const double whole = flow.mapRect(scene_->bounds()).height() * zoom_;
    const double passed = flow.map(topLeft_).y() * zoom_;
    const auto back = [&](double pixels) { return flow.map(QPointF(0, pixels)); };
    const std::map<int, QPointF> moves{{Qt::Key_Up, {0, 60}},        {Qt::Key_Down, {0, -60}},
                                       {Qt::Key_Left, {60, 0}},      {Qt::Key_Right, {-60, 0}},
                                       {Qt::Key_PageUp, back(page)}, {Qt::Key_PageDown, back(-page)},
                                       {Qt::Key_Home, back(passed)}, {Qt::Key_End, back(passed - whole + page)}};
    if (moves.contains(event->key()))
        panBy(moves.at(event->key()));
    else
        QWidget::keyPressEvent(event);
}

} // namespace fuselens::ui
