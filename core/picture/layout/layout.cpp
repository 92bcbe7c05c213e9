#include "core/picture/layout/layout.h"

#include "core/picture/layout/dot.h"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace fuselens::layout {
namespace {

constexpr int tagHeight = 18;
/// A box with more outgoing links than this gets one tag for all its outputs.
constexpr std::size_t mostTags = 8;
constexpr double segmentGap = 34;

/// Translates one segment into a DotGraph, with extra boxes for ports and tags, and the layout back into a Segment.
class Arranger {
public:
    Arranger(const Plan& plan, const std::vector<int>& boxes, const std::vector<Block>& blocks, const Style& style)
        : plan_(plan), style_(style), input_{.rowGap = style.rowGap} {
        std::multimap<std::pair<Row, double>, int> ranked;
        for (const auto [box, block] : std::views::zip(boxes, blocks)) {
            dotBoxOf_[box] = addBox({static_cast<int>(std::ceil(block.width)),
                                     static_cast<int>(std::ceil(block.height)), block.row, frameOf(block)});
            if (block.rank)
                ranked.insert({{block.row, *block.rank}, dotBoxOf_[box]});
        }
        for (const auto [left, right] : ranked | std::views::pairwise)
            if (left.first.first == right.first.first)
                input_.neighbours.emplace_back(left.second, right.second);
        for (const int box : boxes) {
            for (const Link link : plan.diagram()[box].incoming)
                addIncoming(link);
            for (const Link link : plan.diagram()[box].outgoing)
                addOutgoing(link);
        }
    }

    Segment place() && {
        const auto placed = layOutWithDot(input_);
        const Point origin{-centreLineOf(*placed), segmentGap};
        const auto at = [&](Point point) { return Point{point.x + origin.x, point.y + origin.y}; };
        const auto rectOf = [&](int dotBox) {
            const Point centre = at(placed->centres[dotBox]);
            const double width = input_.boxes[dotBox].width;
            const double height = input_.boxes[dotBox].height;
            return Rect{centre.x - width / 2, centre.y - height / 2, width, height};
        };
        segment_.boxes.append_range(std::views::iota(0, static_cast<int>(dotBoxOf_.size())) |
                                    std::views::transform(rectOf));
        for (auto [tag, dotBox] : std::views::zip(segment_.tags, tagBoxes_))
            tag.rect = rectOf(dotBox);
        for (auto [route, curve, edge] : std::views::zip(segment_.routes, placed->curves, input_.edges)) {
            route.points.append_range(curve | std::views::transform(at));
            if (input_.boxes[edge.first].row == Row::First)
                route.points.front() = at(placed->centres[edge.first]);
            if (input_.boxes[edge.second].row == Row::Last)
                route.points.back() = at(placed->centres[edge.second]);
        }
        for (const auto& [frame, dotFrame] : dotFrameOf_) {
            const Rect& rect = placed->frames[dotFrame];
            segment_.frames[frame] = {rect.x + origin.x, rect.y + origin.y, rect.width, rect.height};
        }
        for (const auto& [value, dotBox] : inPorts_)
            segment_.inPorts[value] = at(placed->centres[dotBox]);
        for (const auto& [value, dotBox] : outPorts_)
            segment_.outPorts[value] = at(placed->centres[dotBox]);
        segment_.bounds = {origin.x, 0, placed->width, segmentGap + placed->height};
        return std::move(segment_);
    }

private:
    int frameOf(const Block& block) {
        int inner = 0;
        for (const int frame : block.frames) {
            const auto [entry, isNew] = dotFrameOf_.try_emplace(frame, input_.frames.size());
            if (isNew)
                input_.frames.push_back(inner);
            inner = entry->second;
        }
        return inner;
    }

    void addIncoming(Link link) {
        const int reader = dotBoxOf_[link.to];
        switch (plan_.routingOf(link)) {
        case Routing::Direct:
            addEdge(dotBoxOf_[link.from], reader, {link, {}, true});
            break;
        case Routing::Ports:
            if (!inPorts_.contains(link.value))
                inPorts_[link.value] = addBox({2, 2, Row::First});
            addEdge(inPorts_[link.value], reader, {link, {}, true});
            break;
        case Routing::Tags:
            addTag({link.to, link.value}, link, true, reader);
            break;
        case Routing::Bundle:
            addTag({link.to, -1}, link, true, reader);
        }
    }

    void addOutgoing(Link link) {
        const int producer = dotBoxOf_[link.from];
        if (plan_.routingOf(link) == Routing::Ports && !outPorts_.contains(link.value)) {
            outPorts_[link.value] = addBox({2, 2, Row::Last});
            addEdge(producer, outPorts_[link.value], {link});
        } else if (plan_.routingOf(link) >= Routing::Tags) {
            const auto& all = plan_.diagram()[link.from].outgoing;
            const bool isBundle = all.size() > mostTags && all.front().value != all.back().value;
            addTag({-1 - link.from, isBundle ? -1 : std::int64_t{link.value}}, link, false, producer);
        }
    }

    /// Links with the same `key` share a tag. The key is a box, complemented for outputs, and a value, or -1 for all.
    void addTag(std::pair<int, std::int64_t> key, Link link, bool isIncoming, int end) {
        const auto [entry, isNew] = tagByKey_.try_emplace(key, segment_.tags.size());
        if (isNew) {
            const int dotBox =
                tagBoxes_.emplace_back(addBox({style_.tagWidth, tagHeight, Row::Any, input_.boxes[end].frame}));
            segment_.tags.push_back({.isIncoming = isIncoming});
            addEdge(isIncoming ? dotBox : end, isIncoming ? end : dotBox, {link, {}, isIncoming});
        }
        segment_.tags[entry->second].links.push_back(link);
    }

    int addBox(DotGraph::Box dotBox) {
        if (style_.direction == Direction::Right)
            std::swap(dotBox.width, dotBox.height);
        input_.boxes.push_back(dotBox);
        return static_cast<int>(input_.boxes.size()) - 1;
    }

    void addEdge(int from, int to, Route route) {
        input_.edges.emplace_back(from, to);
        segment_.routes.push_back(std::move(route));
    }

    /// The x to put on the picture's centre line. Only this segment decides it, so an edit shifts no other sideways.
    double centreLineOf(const DotLayout& placed) const {
        double sum = 0;
        int sides = 0;
        for (const auto* ports : {&inPorts_, &outPorts_}) {
            for (const int dotBox : *ports | std::views::values)
                sum += placed.centres[dotBox].x / static_cast<double>(ports->size());
            sides += ports->empty() ? 0 : 1;
        }
        return sides == 0 ? placed.width / 2 : sum / sides;
    }

    const Plan& plan_;
    Style style_;
    Segment segment_;
    DotGraph input_;
    std::map<int, int> dotBoxOf_;
    std::map<int, int> dotFrameOf_;
    std::map<std::uint32_t, int> inPorts_;
    std::map<std::uint32_t, int> outPorts_;
    std::map<std::pair<int, std::int64_t>, std::size_t> tagByKey_;
    std::vector<int> tagBoxes_;
};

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

void transpose(Point& point) {
    std::swap(point.x, point.y);
}

void transpose(Rect& rect) {
    rect = {rect.y, rect.x, rect.height, rect.width};
}

void transpose(Segment& segment) {
    const auto transposeAll = [](auto&& parts) {
        for (auto& part : parts)
            transpose(part);
    };
    transpose(segment.bounds);
    transposeAll(segment.boxes);
    transposeAll(segment.tags | std::views::transform(&Tag::rect));
    transposeAll(segment.frames | std::views::values);
    transposeAll(segment.inPorts | std::views::values);
    transposeAll(segment.outPorts | std::views::values);
    for (Route& route : segment.routes)
        transposeAll(route.points);
}

double middleOf(const Rect& rect) {
    return rect.x + rect.width / 2;
}

/// The Bézier piece that leads from one point to a lower one, and is vertical at both ends.
std::array<Point, 3> bend(Point from, Point to) {
    const double y = (from.y + to.y) / 2;
    return {Point{from.x, y}, Point{to.x, y}, to};
}

void extendToOuterRows(Segment& segment, const std::vector<Block>& blocks) {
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

Segment arrange(const Plan& plan, int segment, const std::vector<Block>& blocks, const Style& style) {
    Segment geometry = Arranger(plan, plan.boxesOf(segment), blocks, style).place();
    if (style.direction == Direction::Right)
        transpose(geometry);
    return geometry;
}

// Each side is laid out with its first and last rows shrunk to the height of ports. The real rows are then put above
// and below both sides, at the x that the first side chose, and the wires are extended to them.
std::array<Segment, 2> arrangeAligned(const std::array<const Plan*, 2>& plans, std::array<std::vector<Block>, 2> blocks,
                                      int rowGap) {
    const std::vector<Block> full = blocks[0];
    const std::vector<std::pair<std::size_t, std::size_t>> outerPairs(
        std::from_range, std::views::zip(inOuterRows(blocks[0]), inOuterRows(blocks[1])));
    double rowHeight = 0;
    for (const auto& [first, second] : outerPairs) {
        rowHeight = std::max(rowHeight, full[first].height);
        blocks[0][first].height = blocks[1][second].height = 2;
    }
    std::array<Segment, 2> sides{arrange(*plans[0], 0, blocks[0], {rowGap})};
    for (const auto& [first, second] : outerPairs)
        blocks[1][second].rank = middleOf(sides[0].boxes[first]);
    sides[1] = arrange(*plans[1], 0, blocks[1], {rowGap});

    // A segment starts with a gap, in which the wires from the first row bend.
    const double inner = std::max(sides[0].bounds.height, sides[1].bounds.height);
    const double width = std::max(sides[0].bounds.width, sides[1].bounds.width);
    const double lastRow = rowHeight + inner + rowGap;
    for (Segment& side : sides) {
        shift(side, {-middleOf(side.bounds), rowHeight - rowGap / 2.0 + (inner - side.bounds.height) / 2});
        side.bounds = {-width / 2, 0, width, lastRow + rowHeight};
    }
    for (const auto& [first, second] : outerPairs) {
        Rect& box = sides[0].boxes[first];
        box = {box.x, full[first].row == Row::First ? 0 : lastRow, box.width, full[first].height};
        sides[1].boxes[second] = box;
    }
    extendToOuterRows(sides[0], blocks[0]);
    extendToOuterRows(sides[1], blocks[1]);
    return sides;
}

} // namespace fuselens::layout
