#pragma once

#include "ui/canvas/canvas.h"
#include "ui/document/document.h"
#include "ui/document/preview.h"

#include <QLabel>

namespace fuselens::ui {

/// A change as two pictures side by side, which move together.
class BeforeAfter : public QWidget {
    Q_OBJECT

public:
    explicit BeforeAfter(Document& document);

    /// It is laid out once it can be seen. Null stands for none.
    void setChange(std::shared_ptr<const Change> change);
    /// Lights the value on both sides, with what stands for it on the other.
    void highlight(ValueId value);

    Canvas& canvas() { return *canvases_[0]; }
    /// Null until the first is laid out.
    const std::shared_ptr<const Preview>& preview() const { return preview_; }
    bool isBusy() const { return worker_.isBusy(); }

protected:
    void showEvent(QShowEvent* event) override;

private:
    void layOut(std::optional<int> coarseness);
    void showPreview(std::shared_ptr<const Preview> preview);
    void follow(const Canvas& leader, Canvas& other);
    void toggle(const Handle& handle);
    void pick(const Canvas& canvas, QPointF point);

    Document& document_;
    std::array<QLabel*, 2> captions_{new QLabel, new QLabel};
    std::array<Canvas*, 2> canvases_{new Canvas, new Canvas};
    std::shared_ptr<const Change> change_;
    std::shared_ptr<const Preview> preview_;
    /// What the user has opened.
    Viewpoint viewpoint_;
    bool isStale_ = false;
    bool isFollowing_ = false;
    Worker worker_;
};

} // namespace fuselens::ui
