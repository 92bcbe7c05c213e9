#include "ui/canvas/joins.h"

#include <QLineF>

namespace fuselens::ui {
namespace {

constexpr double laneWidth = 5;
constexpr double gutterMargin = 9;

/// A path through the points, with rounded corners.
QPainterPath roundedPath(const std::vector<QPointF>& points) {
    constexpr double radius = 8;
    const auto near = [](QPointF corner, QPointF other) {
        const QLineF side(corner, other);
        return side.pointAt(std::min(0.5, radius / std::max(side.length(), 1.0)));
    };
    QPainterPath path(points.front());
    for (const auto [before, corner, after] : points | std::views::adjacent<3>) {
        path.lineTo(near(corner, before));
        path.quadTo(corner, near(corner, after));
    }
    path.lineTo(points.back());
    return path;
}

} // namespace

std::vector<Wire> wiresAcrossGap(const std::vector<Join>& joins, const QTransform& flow) {
    std::vector<Wire> wires;
    for (const auto& [value, start, end] : joins) {
        const QPointF bend = flow.map(QPointF(0, flow.map(end - start).y() / 2));
        wires.emplace_back(value, QPainterPath(start)).path.cubicTo(start + bend, end - bend, end);
    }
    return wires;
}

double gutterBefore(const Band& column) {
    return 2 * gutterMargin + laneWidth * static_cast<double>(column.inPorts.size());
}

// The wire from the rightmost port takes the inner lane around the foot, and so the outer one around the head.
std::vector<Wire> wiresThroughGutter(std::vector<Join> joins, double gutter) {
    std::ranges::sort(joins, std::greater(), [](const Join& join) { return join.start.x(); });
    std::vector<Wire> wires;
    for (const auto [lane, join] : std::views::enumerate(joins)) {
        const double x = gutter + gutterMargin + laneWidth * (static_cast<double>(lane) + 0.5);
        const double foot = join.start.y() + laneWidth * static_cast<double>(lane + 1);
        const double head = join.end.y() - laneWidth * static_cast<double>(std::ssize(joins) - lane);
        wires.emplace_back(
            join.value,
            roundedPath({join.start, {join.start.x(), foot}, {x, foot}, {x, head}, {join.end.x(), head}, join.end}));
    }
    return wires;
}

} // namespace fuselens::ui
