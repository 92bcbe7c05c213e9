#include "ui/canvas/minimap.h"

namespace fuselens::ui {

Minimap::Minimap(Canvas& canvas) : canvas_(canvas) {
    setAccessibleName("Minimap");
    setFixedWidth(44);
    setAttribute(Qt::WA_OpaquePaintEvent);
    connect(&canvas, &Canvas::viewChanged, this, qOverload<>(&QWidget::update));
    connect(&canvas, &Canvas::contentChanged, this, &Minimap::forgetPicture);
}

void Minimap::forgetPicture() {
    picture_ = {};
    update();
}

/// Graphs are far taller than wide, so each axis has its own scale.
QTransform Minimap::sceneToStrip() const {
    constexpr double largestScale = 0.1;
    const QRectF bounds = grown(canvas_.scene().bounds(), 10);
    return QTransform()
        .translate(width() / 2.0, 4)
        .scale(std::min(largestScale, (width() - 8) / bounds.width()),
               std::min(largestScale, (height() - 8) / bounds.height()))
        .translate(-bounds.center().x(), -bounds.top());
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
    canvas_.pin({nearest ? nearest.rect.center().x() : point.x(), point.y()}, QRectF(canvas_.rect()).center(),
                canvas_.zoom());
}

} // namespace fuselens::ui
