#pragma once

#include "ui/canvas/canvas.h"

#include <QPixmap>
#include <QTransform>

namespace fuselens::ui {

/// The whole of a canvas's scene in a strip, with its matches and the part that is in view. A click goes there.
class Minimap : public QWidget {
    Q_OBJECT

public:
    explicit Minimap(Canvas& canvas);

protected:
    void paintEvent(QPaintEvent* event) override;
    void changeEvent(QEvent* /*event*/) override { forgetPicture(); }
    void mousePressEvent(QMouseEvent* event) override { mouseMoveEvent(event); }
    void mouseMoveEvent(QMouseEvent* event) override;

private:
    QTransform sceneToStrip() const;
    void forgetPicture();

    Canvas& canvas_;
    QPixmap picture_;
};

} // namespace fuselens::ui
