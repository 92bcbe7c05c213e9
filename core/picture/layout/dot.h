// Lays out one small graph with Graphviz's dot, and caches the result.
#pragma once

#include "core/picture/layout/layout.h"

namespace fuselens::layout {

/// The input for dot. It holds no names, so that repeated layers compare equal and share one cached layout.
struct DotGraph {
    struct Box {
        int width = 0;
        int height = 0;
        Row row = Row::Any;
        int frame = 0;

        auto operator<=>(const Box&) const = default;
    };

    std::vector<Box> boxes;
    std::vector<std::pair<int, int>> edges;
    int rowGap = 0;
    /// The parent of each frame (a Graphviz cluster), which has a lower index. Frame 0 is the whole graph.
    std::vector<int> frames{0};
    /// Pairs of boxes in one row, of which the first must lie left of the second.
    std::vector<std::pair<int, int>> neighbours;

    auto operator<=>(const DotGraph&) const = default;
};

/// The geometry of a DotGraph's boxes, edges and frames, in their order. The top is at y = 0.
struct DotLayout {
    std::vector<Point> centres;
    std::vector<std::vector<Point>> curves;
    std::vector<Rect> frames;
    double width = 0;
    double height = 0;
};

/// Runs dot, unless an equal graph is cached. Calls are serialized, since Graphviz is not thread-safe.
std::shared_ptr<const DotLayout> layOutWithDot(const DotGraph& input);

} // namespace fuselens::layout
