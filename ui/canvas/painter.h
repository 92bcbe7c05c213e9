#pragma once

#include "ui/canvas/marks.h"

#include <QPainter>

namespace fuselens::ui {

struct PaintOptions {
    const theme::Palette& palette;
    const Marks& marks;
    const SelectedItems& selected;
    /// The smaller it is, the less detail is painted.
    double zoom = 1;
    /// The values that the pointer is on, here or in another picture.
    std::span<const ValueId> lit;
};

/// Paints what lies in `area`. It serves the screen, the minimap and pictures alike.
void paintScene(QPainter& painter, const Scene& scene, const QRectF& area, const PaintOptions& options);

} // namespace fuselens::ui
