// Routes the wires that lead from the ports of one band to those of the next.
#pragma once

#include "ui/canvas/band.h"

namespace fuselens::ui {

struct Join {
    ValueId value;
    QPointF start;
    QPointF end;
};

/// For a band that follows another. `flow` maps the scene to coordinates in which the data flows downwards.
std::vector<Wire> wiresAcrossGap(const std::vector<Join>& joins, const QTransform& flow);

/// The space that the wires into a column need to the left of it.
double gutterBefore(const Band& column);
/// For a column to the right of another. The wires run from the foot of that one, up the gutter that starts at the x
/// `gutter`, to the head of this one.
std::vector<Wire> wiresThroughGutter(std::vector<Join> joins, double gutter);

} // namespace fuselens::ui
