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

    QSize sizeHint() const override { return {44, 44}; }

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

/// A widget with the minimap to the right of the canvas, or below it while the canvas shows a horizontal layout.
QWidget* withMinimap(Canvas& canvas, QWidget& minimap);

} // namespace fuselens::ui
