#pragma once

#include "ui/canvas/scene.h"

#include <QPainter>

#include <set>

namespace fuselens::ui {

/// What the user has picked.
struct Emphasis {
    std::set<MatchKey> findings;
    NodeId node;
    ValueId value;
};

/// Paints what lies in `area`, with less detail the smaller the `zoom`. It serves the screen and pictures alike.
void paintScene(QPainter& painter, const Scene& scene, const QRectF& area, double zoom, const Emphasis& emphasis = {});

} // namespace fuselens::ui
