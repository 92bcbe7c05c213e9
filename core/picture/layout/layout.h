// Turns boxes and links into geometry.
//
// Laying out a whole model at once is what makes viewers hang. So a Plan puts the boxes in an order that keeps
// producers near their readers, and cuts that order into segments where few values cross. Graphviz lays out each
// distinct segment once, and the segments are stacked from top to bottom. A link across a cut takes one of two forms:
//   - Into the next segment, it passes through a *port* on each side of the cut, and looks like one wire.
//   - Further than that, it ends in a *tag*, a small label with the value's name, and resumes from a tag at its reader.
// In a transformer, the hidden state typically passes through ports, while the mask that every layer reads gets tags.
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

/// The direction in which links lead. For `Right`, a segment is laid out downwards, and then mirrored at its diagonal.
enum class Direction { Down, Right };

/// A box's size and its constraints on the layout.
struct Block {
    double width = 0;
    double height = 0;
    /// The ids of the frames that enclose the box, outermost first. The caller chooses the ids.
    std::vector<int> frames;
    Row row = Row::Any;
    /// Within the first or the last row, the boxes that have a rank are sorted by it from left to right.
    std::optional<double> rank;
};

struct Route {
    Link link;
    /// A cubic Bézier spline: the start point, then three points for each piece.
    std::vector<Point> points;
    bool endsAtBox = false;
};

/// A label that stands for the far end of one or more links.
struct Tag {
    Rect rect;
    std::vector<Link> links;
    /// Whether the tag is beside the links' reader rather than their producer.
    bool isIncoming = false;
};

/// The geometry of one segment. Its top is at y = 0, and the picture's centre line at x = 0, or the other way round if
/// its links lead to the right.
struct Segment {
    Rect bounds;
    /// The boxes are in the order of `Plan::boxesOf`.
    std::vector<Rect> boxes;
    std::vector<Route> routes;
    std::vector<Tag> tags;
    std::map<int, Rect> frames;
    /// The points at which each value enters from the segment above, and leaves for the segment below.
    std::map<std::uint32_t, Point> inPorts;
    std::map<std::uint32_t, Point> outPorts;
};

struct Style {
    /// The space between two rows.
    int rowGap = 36;
    int tagWidth = 136;
    Direction direction = Direction::Down;
};

/// Lays out one segment. `blocks` describe the segment's boxes.
Segment arrange(const Plan& plan, int segment, const std::vector<Block>& blocks, const Style& style);

/// Lays out two uncut plans with equal bounds, so that their first rows coincide and their last rows do too. Each of
/// those rows must have the same blocks on both sides, in the same order.
std::array<Segment, 2> arrangeAligned(const std::array<const Plan*, 2>& plans, std::array<std::vector<Block>, 2> blocks,
                                      int rowGap);

} // namespace fuselens::layout
