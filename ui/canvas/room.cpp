#include "ui/canvas/room.h"

#include <algorithm>

namespace fuselens::ui {

std::size_t Room::stripAt(double y) const {
    return std::min(strips_.size() - 1, static_cast<std::size_t>(std::max(0.0, y / stripHeight)));
}

void Room::take(const QRectF& rect) {
    for (std::size_t strip = stripAt(rect.top()); strip <= stripAt(rect.bottom()); ++strip)
        strips_[strip].push_back(rect);
}

void Room::take(const QPainterPath& wire) {
    for (int i = 0; i + 3 < wire.elementCount(); i += 3)
        takeCurve({wire.elementAt(i), wire.elementAt(i + 1), wire.elementAt(i + 2), wire.elementAt(i + 3)}, 4);
}

/// A curve lies within the box of its four points. It is halved until that box is thin.
void Room::takeCurve(const std::array<QPointF, 4>& points, int halvings) {
    const auto& [a, b, c, d] = points;
    const auto [left, right] = std::minmax({a.x(), b.x(), c.x(), d.x()});
    const auto [top, bottom] = std::minmax({a.y(), b.y(), c.y(), d.y()});
    if (halvings == 0 || std::min(right - left, bottom - top) < 8) {
        take(QRectF(QPointF(left - 2, top - 1), QPointF(right + 2, bottom + 1)));
        return;
    }
    const QPointF middle = (a + 3 * b + 3 * c + d) / 8;
    takeCurve({a, (a + b) / 2, (a + 2 * b + c) / 4, middle}, halvings - 1);
    takeCurve({middle, (b + 2 * c + d) / 4, (c + d) / 2, d}, halvings - 1);
}

bool Room::claim(const QRectF& rect) {
    const auto overlaps = [&](const QRectF& other) {
        return other.left() < rect.right() && rect.left() < other.right() && other.top() < rect.bottom() &&
               rect.top() < other.bottom();
    };
    for (std::size_t strip = stripAt(rect.top()); strip <= stripAt(rect.bottom()); ++strip)
        if (std::ranges::any_of(strips_[strip], overlaps))
            return false;
    take(rect);
    return true;
}

} // namespace fuselens::ui
