#pragma once

#include "ui/canvas/painter.h"

#include <QEvent>
#include <QKeyEvent>
#include <QMouseEvent>
#include <QPaintEvent>
#include <QResizeEvent>
#include <QWheelEvent>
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
    const SelectedItems& selected() const { return selected_; }
    void setSelected(SelectedItems selected);
    const Marks& marks() const { return *marks_; }
    void setMarks(std::shared_ptr<const Marks> marks);
    /// Shows a sheet that `owner` holds.
    void setSheet(const std::shared_ptr<const void>& owner, const Sheet& sheet);

    void setLit(std::vector<ValueId> values);
    const std::vector<ValueId>& lit() const { return lit_; }

    double zoom() const { return zoom_; }
    void zoomBy(double factor);
    double fittingZoom(const QRectF& area) const;
    /// Puts a point of the scene at a point of the view.
    void pin(QPointF inScene, QPointF inView, double zoom, bool fits = false);
    /// Shows the whole scene, also after a resize, until the user moves the view.
    void fit();
    bool isFitted() const { return isFitted_; }
    /// Whether all of `area` can be shown with its text readable.
    bool hasRoomFor(const QRectF& area) const;
    /// Moves the view only if `area` is not readable in it.
    void reveal(const QRectF& area);

    QPointF toView(QPointF inScene) const { return (inScene - topLeft_) * zoom_; }
    QPointF toScene(QPointF inView) const { return topLeft_ + inView / zoom_; }
    QRectF visibleArea() const { return {topLeft_, QSizeF(size()) / zoom_}; }

signals:
    void clicked(QPointF inScene, Qt::KeyboardModifiers modifiers);
    void doubleClicked(QPointF inScene);
    /// A chip or the title of a frame was clicked.
    void toggled(const Handle& handle, QPointF inScene);
    /// The pointer has come to a wire, an input or an output, or has left it.
    void hovered(ValueId value);
    /// Shift and a drag drew a frame.
    void framed(const QRectF& inScene);
    void viewChanged();
    /// The scene, its marks or what is picked in it.
    void contentChanged();

protected:
    bool event(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void leaveEvent(QEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    void panBy(QPointF pixels);
    void hover(QPointF inScene);
    QString tooltipAt(QPointF inScene) const;

    std::shared_ptr<const Scene> scene_ = std::make_shared<Scene>();
    std::shared_ptr<const Marks> marks_ = std::make_shared<Marks>();
    SelectedItems selected_;
    std::vector<ValueId> lit_;
    ValueId hovered_;
    QPointF topLeft_;
    double zoom_ = 1;
    bool isFitted_ = false;
    /// Where the button went down, or the drag last was.
    std::optional<QPointF> dragStart_;
    bool isDragging_ = false;
    /// While one is being drawn, in the scene.
    std::optional<QRectF> rubberBand_;
};

} // namespace fuselens::ui
