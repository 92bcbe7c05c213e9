// Paints a scene. The screen, the minimap and exported pictures all use this one painter.
#pragma once

#include "ui/canvas/marks.h"

#include <QPainter>

namespace fuselens::ui {

struct PaintOptions {
    const theme::Palette& palette;
    const Marks& marks;
    const SelectedItems& selected;
    /// The smaller the zoom, the less detail is painted.
    double zoom = 1;
    /// The values that the pointer is on, in this canvas or in another.
    std::span<const ValueId> lit;
};

/// Paints the part of the scene that lies in `area`.
void paintScene(QPainter& painter, const Scene& scene, const QRectF& area, const PaintOptions& options);

} // namespace fuselens::ui
