#pragma once

#include "core/picture/layout/layout.h"

namespace fuselens::layout {

/// A small layout problem, free of names so that equal ones are recognised.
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
    /// The frame around each frame, which is an earlier one. The first stands for the whole graph.
    std::vector<int> frames{0};
    /// Boxes of one row, of which the first is to be left of the second.
    std::vector<std::pair<int, int>> neighbours;

    auto operator<=>(const DotGraph&) const = default;
};

/// With the top at y = 0.
struct DotLayout {
    std::vector<Point> centres;
    std::vector<std::vector<Point>> curves;
    std::vector<Rect> frames;
    double width = 0;
    double height = 0;
};

/// Runs Graphviz's dot, unless it has laid out an equal graph before. Calls take turns, as Graphviz is not thread-safe.
std::shared_ptr<const DotLayout> layOutWithDot(const DotGraph& input);

} // namespace fuselens::layout
