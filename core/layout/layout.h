// Boxes and links in, geometry out.
//
// Laying out a whole model at once is what makes viewers hang. Here the boxes are put in an order that keeps producers
// near their readers, and that order is cut into segments where few values cross. Graphviz lays out each distinct
// segment once, and the segments are stacked. A value that crosses into the next segment passes through a port on each
// side of the cut. One that goes further ends in a tag, and starts again from a tag where it is read.
#pragma once

#include <cstdint>
#include <map>
#include <span>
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

struct Size {
    double width = 0;
    double height = 0;
};

struct Diagram {
    struct Box {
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

    /// In an order in which links lead forward, as far as there is one.
    std::vector<Box> boxes;
    std::vector<Link> links;
};

/// For each box, the indexes of the links that start or end at it.
class LinksByBox {
public:
    LinksByBox(const Diagram& diagram, int Diagram::Link::* end);

    std::span<const int> operator[](int box) const {
        return {links_.begin() + starts_[box], links_.begin() + starts_[box + 1]};
    }

private:
    std::vector<int> starts_;
    std::vector<int> links_;
};

/// How a link gets from its producer to its reader.
enum class Passage : char { Direct, Ports, Tags, Bundle };

/// A diagram, cut into segments.
struct Plan {
    /// Cuts stay after the boxes with the keys `earlierCuts`, so that an edit changes only its own segment.
    explicit Plan(Diagram diagram, const std::vector<std::uint32_t>& earlierCuts = {});

    Diagram diagram;
    LinksByBox incoming;
    LinksByBox outgoing;
    /// The boxes of each, from top to bottom.
    std::vector<std::vector<int>> segments;
    /// By box.
    std::vector<int> segmentOf;
    /// By link.
    std::vector<Passage> passages;
};

struct Route {
    int link = 0;
    /// Cubic Bézier pieces: a start, then three points each.
    std::vector<Point> points;
    bool endsAtBox = false;
};

/// Stands for the far end of one or more links.
struct Tag {
    Rect rect;
    std::vector<int> links;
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
    /// By value, where it comes in from the segment above, and leaves for the one below.
    std::map<std::uint32_t, Point> inPorts;
    std::map<std::uint32_t, Point> outPorts;
};

/// `sizes` are those of the segment's boxes, and `rowGap` is the space between two rows of them.
Segment arrange(const Plan& plan, int segment, const std::vector<Size>& sizes, int rowGap);

} // namespace fuselens::layout
