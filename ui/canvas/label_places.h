// Finds places for the labels of a band, beside its wires and on its frames, where they cover nothing.
#pragma once

#include "ui/canvas/band.h"

namespace fuselens::ui {

class LabelPlaces {
public:
    /// The band's cards, tags and wires are occupied from the start.
    LabelPlaces(const Band& band, bool isHorizontal);

    /// Takes a place on the frame's upper or lower edge, or else as near to one of its sides as possible.
    QRectF forTitle(const QRectF& frame, QSizeF size);
    /// Keeps later labels off the frame's edges.
    void avoid(const QRectF& frame);
    /// Takes a place beside the start of a wire from the card `producer`, or else beside its end. Null if there is
    /// none.
    QRectF beside(const QPainterPath& wire, const QRectF& producer, QSizeF size);

private:
    // These work in *flow coordinates*, in which the data flows downwards.
    void take(const QRectF& rect);
    void takeCurve(const std::array<QPointF, 4>& points, int halvings);
    /// Takes the rectangle if it is free.
    bool claim(const QRectF& rect);
    std::size_t stripAt(double y) const;

    /// Maps the band to flow coordinates, and back.
    QTransform flow_;
    double length_;
    /// The occupied rectangles, indexed by strips across the flow.
    std::vector<std::vector<QRectF>> strips_;
};

} // namespace fuselens::ui
