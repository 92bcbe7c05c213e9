#include "ui/canvas/canvas.h"

#include "ui/canvas/theme.h"
#include "ui/text.h"

#include <QApplication>
#include <QMouseEvent>
#include <QToolTip>

namespace fuselens::ui {
namespace {

constexpr double largestZoom = 4;
constexpr double readableZoom = 0.55;
constexpr double border = 12;

} // namespace

Canvas::Canvas(QWidget* parent) : QWidget(parent) {
    setAttribute(Qt::WA_OpaquePaintEvent);
    setFocusPolicy(Qt::StrongFocus);
    setMinimumSize(120, 120);
}

void Canvas::setScene(std::shared_ptr<const Scene> scene) {
    scene_ = std::move(scene);
    const QRectF top =
        scene_->cards.empty()
            ? QRectF()
            : std::ranges::min(scene_->cards, {}, [](const Scene::Card& card) { return card.rect.top(); }).rect;
    const bool isNarrow = scene_->bounds.width() < width();
    pin({(isNarrow ? scene_->bounds : top).center().x(), top.top()}, {width() / 2.0, 3 * border}, 1);
}

void Canvas::replaceScene(std::shared_ptr<const Scene> scene) {
    // The card that holds still is the result of a chosen match, or else the one nearest the middle.
    const QRectF area = visibleArea();
    std::optional<std::pair<bool, double>> best;
    QPointF shift;
    for (const Scene::Band& band : scene_->bandsIn(area))
        for (const int index : band.cards) {
            const Scene::Card& card = scene_->cards[index];
            const auto kept = scene->cardByKey.find(card.key);
            const bool isChosen =
                area.intersects(card.rect) && std::ranges::contains(emphasis_.findings, card.value, &MatchKey::result);
            const std::pair rank{!isChosen, (card.rect.center() - area.center()).manhattanLength()};
            if (kept != scene->cardByKey.end() && (!best || rank < best)) {
                best = rank;
                shift = scene->cards[kept->second].rect.center() - card.rect.center();
            }
        }
    scene_ = std::move(scene);
    pin(topLeft_ + shift, {}, zoom_);
}

void Canvas::setEmphasis(Emphasis emphasis) {
    emphasis_ = std::move(emphasis);
    update();
}

double Canvas::fittingZoom(const QRectF& area) const {
    return std::min({1.0, (width() - 2 * border) / area.width(), (height() - 2 * border) / area.height()});
}

void Canvas::pin(QPointF inScene, QPointF inView, double zoom) {
    zoom_ = std::clamp(zoom, std::min(fittingZoom(scene_->bounds), 0.2), largestZoom);
    topLeft_ = inScene - inView / zoom_;
    // Some of the scene stays in view.
    const QSizeF view = visibleArea().size();
    const QRectF& bounds = scene_->bounds;
    topLeft_ = {std::clamp(topLeft_.x(), bounds.left() - 0.95 * view.width(), bounds.right() - 0.05 * view.width()),
                std::clamp(topLeft_.y(), bounds.top() - 0.95 * view.height(), bounds.bottom() - 0.05 * view.height())};
    isFitted_ = false;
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
    pin(scene_->bounds.center(), QRectF(rect()).center(), fittingZoom(scene_->bounds));
    isFitted_ = true;
}

void Canvas::reveal(const QRectF& area) {
    const double fitting = fittingZoom(grown(area, 3 * border));
    if (visibleArea().contains(area) && zoom_ >= std::min(fitting, readableZoom))
        return;
    const double zoom = std::max(zoom_ < readableZoom ? fitting : std::min(zoom_, fitting), readableZoom);
    // Of an area that is too tall, the end matters most.
    const double y = std::max(area.center().y(), area.bottom() - (height() / 2.0 - 4 * border) / zoom);
    pin({area.center().x(), y}, QRectF(rect()).center(), zoom);
}

QString Canvas::tooltipAt(QPointF inScene) const {
    if (const Scene::Card* card = scene_->cardAt(inScene))
        return tooltip(card->tooltip);
    if (const Scene::Tag* tag = scene_->tagAt(inScene))
        return tooltip("Go to " + scene_->cards[tag->farCard].tooltip);
    const Scene::Link* link = scene_->linkAt(inScene);
    return link ? tooltip((link->name + "\n" + link->shape).trimmed()) : QString();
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
    painter.fillRect(rect(), theme::paper);
    painter.scale(zoom_, zoom_);
    painter.translate(-topLeft_);
    paintScene(painter, *scene_, visibleArea(), zoom_, emphasis_);
}

void Canvas::resizeEvent(QResizeEvent* event) {
    if (isFitted_)
        fit();
    else if (event->oldSize().isValid())
        panBy({(width() - event->oldSize().width()) / 2.0, 0});
}

void Canvas::mousePressEvent(QMouseEvent* event) {
    if (event->button() != Qt::RightButton)
        grip_ = event->position();
}

void Canvas::mouseMoveEvent(QMouseEvent* event) {
    if (!grip_ || (!isDragging_ && (event->position() - *grip_).manhattanLength() < QApplication::startDragDistance()))
        return;
    isDragging_ = true;
    setCursor(Qt::ClosedHandCursor);
    panBy(event->position() - *grip_);
    grip_ = event->position();
}

void Canvas::mouseReleaseEvent(QMouseEvent* event) {
    const bool isClick = grip_ && !isDragging_ && event->button() == Qt::LeftButton;
    grip_.reset();
    isDragging_ = false;
    unsetCursor();
    const QPointF point = toScene(event->position());
    if (const Scene::Tag* tag = scene_->tagAt(point); isClick && tag)
        reveal(scene_->cards[tag->farCard].rect);
    else if (isClick)
        emit clicked(point, event->modifiers());
}

void Canvas::mouseDoubleClickEvent(QMouseEvent* event) {
    emit doubleClicked(toScene(event->position()));
}

void Canvas::wheelEvent(QWheelEvent* event) {
    const QPointF pixels = event->pixelDelta().isNull() ? event->angleDelta() : event->pixelDelta();
    if (event->modifiers().testFlag(Qt::ControlModifier))
        pin(toScene(event->position()), event->position(), zoom_ * std::pow(1.0018, event->angleDelta().y()));
    else
        panBy(event->modifiers().testFlag(Qt::ShiftModifier) ? pixels.transposed() : pixels);
}

void Canvas::keyPressEvent(QKeyEvent* event) {
    const double page = 0.85 * height();
    const double whole = scene_->bounds.height() * zoom_;
    const std::map<int, QPointF> moves{{Qt::Key_Up, {0, 60}},
                                       {Qt::Key_Down, {0, -60}},
                                       {Qt::Key_Left, {60, 0}},
                                       {Qt::Key_Right, {-60, 0}},
                                       {Qt::Key_PageUp, {0, page}},
                                       {Qt::Key_PageDown, {0, -page}},
                                       {Qt::Key_Home, {0, topLeft_.y() * zoom_}},
                                       {Qt::Key_End, {0, topLeft_.y() * zoom_ - whole + page}}};
    if (moves.contains(event->key()))
        panBy(moves.at(event->key()));
    else
        QWidget::keyPressEvent(event);
}

} // namespace fuselens::ui
