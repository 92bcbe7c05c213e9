#pragma once

#include "core/layout/layout.h"

#include <memory>

namespace fuselens::layout {

/// A small layout problem, free of names so that equal ones are recognised.
struct Puzzle {
    enum class Row { Any, First, Last };
    struct Piece {
        int width = 0;
        int height = 0;
        Row row = Row::Any;

        auto operator<=>(const Piece&) const = default;
    };

    std::vector<Piece> pieces;
    std::vector<std::pair<int, int>> edges;
    int rowGap = 0;

    auto operator<=>(const Puzzle&) const = default;
};

/// With the top at y = 0.
struct Solution {
    std::vector<Point> centres;
    std::vector<std::vector<Point>> curves;
    double width = 0;
    double height = 0;
};

/// Runs Graphviz's dot, unless the puzzle has been solved before. Calls take turns, as Graphviz is not thread-safe.
std::shared_ptr<const Solution> solve(const Puzzle& puzzle);

} // namespace fuselens::layout
