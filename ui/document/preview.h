// Makes pairs of pictures: a match before and after, or two models with their differences marked.
#pragma once

#include "core/compare/diff/difference.h"
#include "ui/canvas/marks.h"

namespace fuselens::ui {

/// A change before and after, laid out so that the two sides line up.
struct Preview {
    std::array<Sheet, 2> sheets;
    int coarseness = 0;

    Preview(const Change& change, int coarseness, const Viewpoint& viewpoint);
    /// The most detailed preview whose text is readable when each side has this much `room`.
    static Preview fitting(const Change& change, QSizeF room, const Details& details);
};

/// Lays out one graph of each model, and marks the nodes that were removed, added and changed.
std::array<Sheet, 2> comparisonSheets(const std::array<Model, 2>& models, const Difference& difference,
                                      std::array<GraphId, 2> graphs, const Progress& progress);

} // namespace fuselens::ui
