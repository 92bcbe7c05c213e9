#pragma once

#include "ui/canvas/painter.h"

#include <QWidget>

namespace fuselens::ui {

/// Shows a scene, pans and zooms, and says where it was clicked.
class Canvas : public QWidget {
    Q_OBJECT

public:
    explicit Canvas(QWidget* parent = nullptr);

    const Scene& scene() const { return *scene_; }
    /// Starts at the top of the scene.
    void setScene(std::shared_ptr<const Scene> scene);
    /// For another revision of the same graph: what is in view stays where it is.
    void replaceScene(std::shared_ptr<const Scene> scene);
    void setEmphasis(Emphasis emphasis);

    double zoom() const { return zoom_; }
    void zoomBy(double factor);
    /// Shows the whole scene, also after a resize, until the user moves the view.
    void fit();
    /// Moves the view only if `area` is not readable in it.
    void reveal(const QRectF& area);

    QPointF toView(QPointF inScene) const { return (inScene - topLeft_) * zoom_; }
    QPointF toScene(QPointF inView) const { return topLeft_ + inView / zoom_; }
    QRectF visibleArea() const { return {topLeft_, QSizeF(size()) / zoom_}; }

signals:
    void clicked(QPointF inScene, Qt::KeyboardModifiers modifiers);
    void doubleClicked(QPointF inScene);
    void viewChanged();

protected:
    bool event(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    /// Puts a point of the scene at a point of the view.
    void pin(QPointF inScene, QPointF inView, double zoom);
    void panBy(QPointF pixels);
    double fittingZoom(const QRectF& area) const;
    QString tooltipAt(QPointF inScene) const;

    std::shared_ptr<const Scene> scene_ = std::make_shared<Scene>();
    Emphasis emphasis_;
    QPointF topLeft_;
    double zoom_ = 1;
    bool isFitted_ = false;
    /// Where the button went down, or the drag last was.
    std::optional<QPointF> grip_;
    bool isDragging_ = false;
};

} // namespace fuselens::ui
