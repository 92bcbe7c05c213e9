// A narrow strip that shows a canvas's whole scene, its matches and the part in view. A click scrolls the canvas there.
#pragma once

#include "ui/canvas/canvas.h"

#include <QPixmap>
#include <QTransform>

namespace fuselens::ui {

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
