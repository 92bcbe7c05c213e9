// Each side is laid out with its outer rows shrunk to ports. The real rows are then put above and below both, where the
// first side has its ports, and the wires are led on to them.
#include "core/picture/layout/in_step.h"

#include <algorithm>
#include <ranges>

namespace fuselens::layout {
namespace {

void shift(Rect& rect, Point by) {
    rect.x += by.x;
    rect.y += by.y;
}

void shift(Segment& segment, Point by) {
    shift(segment.bounds, by);
    for (Rect& rect : segment.boxes)
        shift(rect, by);
    for (Rect& rect : segment.frames | std::views::values)
        shift(rect, by);
    for (Route& route : segment.routes)
        for (Point& point : route.points)
            point = {point.x + by.x, point.y + by.y};
}

double middleOf(const Rect& rect) {
    return rect.x + rect.width / 2;
}

/// The three points of a piece that leads from one point to a lower one, upright at both ends.
std::array<Point, 3> bend(Point from, Point to) {
    const double y = (from.y + to.y) / 2;
    return {Point{from.x, y}, Point{to.x, y}, to};
}

void leadOn(Segment& segment, const std::vector<Block>& blocks) {
    for (Route& route : segment.routes) {
        if (const Rect& box = segment.boxes[route.link.from]; blocks[route.link.from].row == Row::First) {
            const Point start{middleOf(box), box.y + box.height};
            const std::array piece = bend(start, route.points.front());
            route.points.insert(route.points.begin(), {start, piece[0], piece[1]});
        }
        if (const Rect& box = segment.boxes[route.link.to]; blocks[route.link.to].row == Row::Last)
            route.points.append_range(bend(route.points.back(), {middleOf(box), box.y}));
    }
}

std::vector<std::size_t> inOuterRows(const std::vector<Block>& blocks) {
    return {std::from_range, std::views::iota(0UZ, blocks.size()) |
                                 std::views::filter([&](std::size_t box) { return blocks[box].row != Row::Any; })};
}

} // namespace

std::array<Segment, 2> arrangeInStep(const std::array<const Plan*, 2>& plans, std::array<std::vector<Block>, 2> blocks,
                                     int rowGap) {
    const std::vector<Block> full = blocks[0];
    const std::vector<std::pair<std::size_t, std::size_t>> subexpressions(
        std::from_range, std::views::zip(inOuterRows(blocks[0]), inOuterRows(blocks[1])));
    double rowHeight = 0;
    for (const auto& [first, second] : subexpressions) {
        rowHeight = std::max(rowHeight, full[first].height);
        blocks[0][first].height = blocks[1][second].height = 2;
    }
    std::array<Segment, 2> sides{arrange(*plans[0], 0, blocks[0], rowGap)};
    for (const auto& [first, second] : subexpressions)
        blocks[1][second].rank = middleOf(sides[0].boxes[first]);
    sides[1] = arrange(*plans[1], 0, blocks[1], rowGap);

    // A segment starts with a gap, in which the wires from the first row bend.
    const double inner = std::max(sides[0].bounds.height, sides[1].bounds.height);
    const double width = std::max(sides[0].bounds.width, sides[1].bounds.width);
    const double lastRow = rowHeight + inner + rowGap;
    for (Segment& side : sides) {
        shift(side, {-middleOf(side.bounds), rowHeight - rowGap / 2.0 + (inner - side.bounds.height) / 2});
        side.bounds = {-width / 2, 0, width, lastRow + rowHeight};
    }
    for (const auto& [first, second] : subexpressions) {
        Rect& box = sides[0].boxes[first];
        box = {box.x, full[first].row == Row::First ? 0 : lastRow, box.width, full[first].height};
        sides[1].boxes[second] = box;
    }
    leadOn(sides[0], blocks[0]);
    leadOn(sides[1], blocks[1]);
    return sides;
}

} // namespace fuselens::layout
