// The widget that shows a Scene. It pans and zooms, and reports clicks and hovering in scene coordinates.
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

class Canvas : public QWidget {
    Q_OBJECT

public:
    explicit Canvas(QWidget* parent = nullptr);

    const Scene& scene() const { return *scene_; }
    /// Shows a new scene from its start.
    void setScene(std::shared_ptr<const Scene> scene);
    /// Shows another revision of the same graph, and keeps what is in view where it is.
    void replaceScene(std::shared_ptr<const Scene> scene);
    const SelectedItems& selected() const { return selected_; }
    void setSelected(SelectedItems selected);
    const Marks& marks() const { return *marks_; }
    void setMarks(std::shared_ptr<const Marks> marks);
    /// Shows a sheet, and keeps its `owner` alive meanwhile.
    void setSheet(const std::shared_ptr<const void>& owner, const Sheet& sheet);

    /// Emphasizes the wires of these values, such as those that the pointer is on in another canvas.
    void setLit(std::vector<ValueId> values);
    const std::vector<ValueId>& lit() const { return lit_; }

    double zoom() const { return zoom_; }
    void zoomBy(double factor);
    double fittingZoom(const QRectF& area) const;
    /// Zooms and scrolls so that the point `inScene` appears at `inView`.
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
    /// The pointer has entered the wire or card of `value`, or has left it, in which case `value` is none.
    void hovered(ValueId value);
    /// The user has dragged out a selection rectangle with Shift held.
    void framed(const QRectF& inScene);
    void viewChanged();
    /// The scene, its marks or its selection has changed.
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
    /// Where the button went down, or the last position while panning.
    std::optional<QPointF> dragStart_;
    bool isDragging_ = false;
    /// The selection rectangle, in scene coordinates, while it is being dragged.
    std::optional<QRectF> rubberBand_;
};

} // namespace fuselens::ui
