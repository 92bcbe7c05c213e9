// Boxes and links in, geometry out.
//
// Laying out a whole model at once is what makes viewers hang. Here the boxes are put in an order that keeps producers
// near their readers, and that order is cut into segments where few values cross. Graphviz lays out each distinct
// segment once, and the segments are stacked. A value that crosses into the next segment passes through a port on each
// side of the cut. One that goes further ends in a tag, and starts again from a tag where it is read.
#pragma once

#include "core/picture/layout/plan.h"

#include <array>
#include <map>

namespace fuselens::layout {

struct Point {
    double x = 0;
    double y = 0;
};

struct Rect {
    double x = 0;
    double y = 0;
    double width = 0;
    double height = 0;
};

enum class Row { Any, First, Last };

/// What a box asks of the layout.
struct Block {
    double width = 0;
    double height = 0;
    /// The frames around it, from the outside in, by any numbers.
    std::vector<int> frames;
    Row row = Row::Any;
    /// In the first or the last row, those that have one stand in this order.
    std::optional<double> rank;
};

struct Route {
    Link link;
    /// Cubic Bézier pieces: a start, then three points each.
    std::vector<Point> points;
    bool endsAtBox = false;
};

/// Stands for the far end of one or more links.
struct Tag {
    Rect rect;
    std::vector<Link> links;
    /// Whether it is at the links' readers rather than at their producer.
    bool isIncoming = false;
};

/// One segment, with its top at y = 0 and the picture's axis at x = 0.
struct Segment {
    Rect bounds;
    /// In the order of the plan's segment.
    std::vector<Rect> boxes;
    std::vector<Route> routes;
    std::vector<Tag> tags;
    std::map<int, Rect> frames;
    /// By value, where it comes in from the segment above, and leaves for the one below.
    std::map<std::uint32_t, Point> inPorts;
    std::map<std::uint32_t, Point> outPorts;
};

/// `blocks` are those of the segment's boxes, and `rowGap` is the space between two rows of them.
Segment arrange(const Plan& plan, int segment, const std::vector<Block>& blocks, int rowGap);

/// Lays out two uncut plans so that their first rows lie at the same places, and their last rows too. Each of those
/// rows has the same blocks on both sides, in the same order. The two segments have the same bounds.
std::array<Segment, 2> arrangeAligned(const std::array<const Plan*, 2>& plans, std::array<std::vector<Block>, 2> blocks,
                                      int rowGap);

} // namespace fuselens::layout
