#pragma once

#include <QPainterPath>

#include <array>
#include <vector>

namespace fuselens::ui {

/// What is taken in a band, to find free places for labels.
class Room {
public:
    explicit Room(double height) : strips_(1 + static_cast<std::size_t>(height / stripHeight)) {}

    void take(const QRectF& rect);
    /// It is made of cubic pieces.
    void take(const QPainterPath& wire);
    /// Takes the rectangle if it is free.
    bool claim(const QRectF& rect);

private:
    static constexpr double stripHeight = 48;

    void takeCurve(const std::array<QPointF, 4>& points, int halvings);
    std::size_t stripAt(double y) const;

    std::vector<std::vector<QRectF>> strips_;
};

} // namespace fuselens::ui
