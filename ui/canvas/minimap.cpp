#include "ui/canvas/minimap.h"

#include <QBoxLayout>

namespace fuselens::ui {

Minimap::Minimap(Canvas& canvas) : canvas_(canvas) {
    setAccessibleName("Minimap");
    setMinimumSize(44, 44);
    setAttribute(Qt::WA_OpaquePaintEvent);
    connect(&canvas, &Canvas::viewChanged, this, qOverload<>(&QWidget::update));
    connect(&canvas, &Canvas::contentChanged, this, &Minimap::forgetPicture);
}

void Minimap::forgetPicture() {
    picture_ = {};
    update();
}

/// Graphs are far longer than wide, so each axis has its own scale.
QTransform Minimap::sceneToStrip() const {
    constexpr double largestScale = 0.1;
    const QTransform flow = canvas_.scene().flow();
    const QRectF bounds = flow.mapRect(grown(canvas_.scene().bounds(), 10));
    const QRectF strip = flow.mapRect(QRectF(rect()));
    return flow *
           QTransform()
               .translate(strip.width() / 2, 4)
               .scale(std::min(largestScale, (strip.width() - 8) / bounds.width()),
                      std::min(largestScale, (strip.height() - 8) / bounds.height()))
               .translate(-bounds.center().x(), -bounds.top()) *
           flow;
}

void Minimap::paintEvent(QPaintEvent* /*event*/) {
    const theme::Palette& colours = theme::current();
    if (const QSize pixels = size() * devicePixelRatio(); picture_.size() != pixels) {
        picture_ = QPixmap(pixels);
        picture_.setDevicePixelRatio(devicePixelRatio());
        picture_.fill(colours.card);
        QPainter painter(&picture_);
        painter.setTransform(sceneToStrip());
        paintScene(painter, canvas_.scene(), canvas_.scene().bounds(),
                   {colours, canvas_.marks(), canvas_.selected(), 0});
    }
    QPainter painter(this);
    painter.drawPixmap(0, 0, picture_);
    painter.setPen(QPen(colours.legible(theme::selection), 1.5));
    painter.drawRect(grown(sceneToStrip().mapRect(canvas_.visibleArea()), 1) & grown(rect(), -1));
}

void Minimap::mouseMoveEvent(QMouseEvent* event) {
    const QPointF point = sceneToStrip().inverted().map(event->position());
    const Scene::Spot nearest = canvas_.scene().spotNear(point, [](const Scene::Spot& /*spot*/) { return true; });
    const QPointF card = nearest ? nearest.rect.center() : point;
    canvas_.pin(canvas_.scene().isHorizontal() ? QPointF(point.x(), card.y()) : QPointF(card.x(), point.y()),
                QRectF(canvas_.rect()).center(), canvas_.zoom());
}

QWidget* withMinimap(Canvas& canvas, QWidget& minimap) {
    auto* both = new QWidget;
    auto* box = new QBoxLayout(QBoxLayout::LeftToRight, both);
    box->setContentsMargins({});
    box->setSpacing(0);
    box->addWidget(&canvas, 1);
    box->addWidget(&minimap);
    QObject::connect(&canvas, &Canvas::contentChanged, box, [box, &canvas] {
        box->setDirection(canvas.scene().isHorizontal() ? QBoxLayout::TopToBottom : QBoxLayout::LeftToRight);
    });
    return both;
}

} // namespace fuselens::ui
