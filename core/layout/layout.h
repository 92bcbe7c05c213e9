// Boxes and links in, geometry out.
//
// Laying out a whole model at once is what makes viewers hang. Here the boxes are put in an order that keeps producers
// near their readers, and that order is cut into segments where few values cross. Graphviz lays out each distinct
// segment once, and the segments are stacked. A value that crosses into the next segment passes through a port on each
// side of the cut. One that goes further ends in a tag, and starts again from a tag where it is read.
#pragma once

#include "core/base/progress.h"

#include <vector>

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

struct Diagram {
    struct Box {
        double width = 0;
        double height = 0;
        /// Names the box across edits.
        std::uint32_t key = 0;
        /// Boxes of one group stay in one segment if they can. Negative for none.
        int group = -1;
    };
    struct Link {
        int from = 0;
        int to = 0;
        /// Links that carry the same value share ports and tags.
        std::uint32_t value = 0;
    };

    /// In an order in which every link leads forward.
    std::vector<Box> boxes;
    std::vector<Link> links;
    /// The space between two rows of boxes.
    int rowGap = 33;
};

struct Route {
    int link = 0;
    /// Cubic Bézier pieces: a start, then three points each.
    std::vector<Point> points;
    bool startsAtBox = false;
    bool endsAtBox = false;
};

/// Stands for the far end of one or more links.
struct Tag {
    Rect rect;
    std::vector<int> links;
    /// Whether it is at the links' readers rather than at their producer.
    bool isIncoming = false;
};

/// A horizontal band of the picture. Segments double as the spatial index.
struct Segment {
    Rect bounds;
    std::vector<int> boxes;
    std::vector<Route> routes;
    std::vector<Tag> tags;
};

struct Layout {
    std::vector<Rect> boxes;
    /// From top to bottom.
    std::vector<Segment> segments;
    /// The key of the last box of each segment.
    std::vector<std::uint32_t> cuts;
};

/// Cuts stay where `earlierCuts` had them, so that an edit changes only its own segment.
Layout layOut(const Diagram& diagram, const std::vector<std::uint32_t>& earlierCuts = {},
              const Progress& progress = {});

} // namespace fuselens::layout
