#pragma once

#include "core/layout/layout.h"

#include <memory>

namespace fuselens::layout {

/// A small layout problem, free of names so that equal ones are recognised.
struct DotGraph {
    enum class Row { Any, First, Last };
    struct Box {
        int width = 0;
        int height = 0;
        Row row = Row::Any;

        auto operator<=>(const Box&) const = default;
    };

    std::vector<Box> boxes;
    std::vector<std::pair<int, int>> edges;
    int rowGap = 0;

    auto operator<=>(const DotGraph&) const = default;
};

/// With the top at y = 0.
struct DotLayout {
    std::vector<Point> centres;
    std::vector<std::vector<Point>> curves;
    double width = 0;
    double height = 0;
};

/// Runs Graphviz's dot, unless it has laid out an equal graph before. Calls take turns, as Graphviz is not thread-safe.
std::shared_ptr<const DotLayout> layOutWithDot(const DotGraph& input);

} // namespace fuselens::layout
