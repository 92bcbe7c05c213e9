#include "ui/canvas/label_places.h"

#include <QLineF>

namespace fuselens::ui {
namespace {

constexpr double stripHeight = 48;

/// The approximate x at which the wire first comes down to `y`.
double crossingOf(const QPainterPath& wire, double y) {
    for (int i = 0; i + 3 < wire.elementCount(); i += 3)
        if (const QPointF from = wire.elementAt(i), to = wire.elementAt(i + 3); to.y() >= y)
            return from.x() + (to.x() - from.x()) * std::max(0.0, y - from.y()) / std::max(1.0, to.y() - from.y());
    return wire.currentPosition().x();
}

} // namespace

LabelPlaces::LabelPlaces(const Band& band, bool isHorizontal)
    : flow_(isHorizontal ? transposition : QTransform()), length_(flow_.mapRect(band.bounds).bottom()),
      strips_(1 + static_cast<std::size_t>(length_ / stripHeight)) {
    for (const Card& card : band.cards)
        take(flow_.mapRect(grown(card.rect, 4)));
    for (const Tag& tag : band.tags)
        take(flow_.mapRect(tag.rect));
    // A wire consists of cubic Bézier pieces.
    for (const Wire& wire : band.wires) {
        const auto at = [&](int i) { return flow_.map(QPointF(wire.path.elementAt(i))); };
        for (int i = 0; i + 3 < wire.path.elementCount(); i += 3)
            takeCurve({at(i), at(i + 1), at(i + 2), at(i + 3)}, 4);
    }
}

QRectF LabelPlaces::forTitle(const QRectF& frame, QSizeF size) {
    constexpr int step = 12;
    QRectF label;
    const auto isPlacedAt = [&](double x, double y) {
        QRectF place = flow_.mapRect(QRectF({x, y - size.height() / 2}, size));
        place.moveTop(std::max(0.0, std::min(place.top(), length_ - place.height())));
        label = flow_.mapRect(place);
        return claim(place);
    };
    for (const double y : {frame.top(), frame.top() + 3, frame.bottom()}) {
        for (int offset = theme::padding; offset < frame.width() - step; offset += step)
            if (isPlacedAt(frame.left() + offset, y))
                return label;
        for (int offset = 0; offset < size.width() - step; offset += step)
            if (isPlacedAt(frame.left() - offset, y))
                return label;
    }
    // This ends at the latest beside all that is occupied: to the right, or in a horizontal layout above.
    for (int distance = -step;; distance += step) {
        for (int offset = 0; offset < frame.height(); offset += step)
            if (isPlacedAt(frame.right() + distance, frame.top() + offset) ||
                isPlacedAt(frame.left() - distance - size.width(), frame.top() + offset))
                return label;
        if (isPlacedAt(frame.left(), frame.top() - distance))
            return label;
    }
}

void LabelPlaces::avoid(const QRectF& frame) {
    for (const QLineF& side :
         {QLineF(frame.topLeft(), frame.topRight()), QLineF(frame.topLeft(), frame.bottomLeft()),
          QLineF(frame.topRight(), frame.bottomRight()), QLineF(frame.bottomLeft(), frame.bottomRight())})
        take(flow_.mapRect(grown({side.p1(), side.p2()}, 1)));
}

QRectF LabelPlaces::beside(const QPainterPath& wire, const QRectF& producer, QSizeF size) {
    const QPainterPath path = flow_.map(wire);
    const double top = flow_.mapRect(producer).bottom();
    const double end = path.currentPosition().y();
    // A wire that starts further down comes from a tag.
    if (path.elementAt(0).y > top + 2)
        return {};
    size = flow_.mapRect(QRectF({}, size)).size();
    const std::array gaps = flow_.isIdentity() ? std::array{11, 17, 26} : std::array{4, 11, 20};
    for (const double y : {top + 11, top + 7, end - 12 - size.height(), top + 11 + 2 * size.height()})
        for (const int gap : gaps)
            for (const double x = crossingOf(path, y + size.height() / 2);
                 const double left : {x + gap, x - gap - size.width()})
                if (const QRectF label({left, y}, size); y > top && label.bottom() < end && claim(label))
                    return flow_.mapRect(label);
    return {};
}

void LabelPlaces::take(const QRectF& rect) {
    for (std::size_t strip = stripAt(rect.top()); strip <= stripAt(rect.bottom()); ++strip)
        strips_[strip].push_back(rect);
}

/// A Bézier curve lies within the bounding box of its four points. The curve is halved until that box is thin.
void LabelPlaces::takeCurve(const std::array<QPointF, 4>& points, int halvings) {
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

bool LabelPlaces::claim(const QRectF& rect) {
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

std::size_t LabelPlaces::stripAt(double y) const {
    return std::min(strips_.size() - 1, static_cast<std::size_t>(std::max(0.0, y / stripHeight)));
}

} // namespace fuselens::ui
