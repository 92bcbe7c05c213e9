// Shows a change as two pictures side by side, which pan and zoom together.
#pragma once

#include "ui/canvas/canvas.h"
#include "ui/document/document.h"
#include "ui/document/preview.h"

#include <QLabel>

namespace fuselens::ui {

class BeforeAfter : public QWidget {
    Q_OBJECT

public:
    explicit BeforeAfter(Document& document);

    /// The change is laid out only once the widget is visible. Null clears it.
    void setChange(std::shared_ptr<const Change> change);
    /// Highlights the value on both sides, together with the value that replaces it or that it replaces.
    void highlight(ValueId value);

    Canvas& canvas() { return *canvases_[0]; }
    /// Null until a change has been laid out.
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
    /// Holds the chips and folds that the user has opened.
    Viewpoint viewpoint_;
    bool isStale_ = false;
    bool isFollowing_ = false;
    Worker worker_;
};

} // namespace fuselens::ui
