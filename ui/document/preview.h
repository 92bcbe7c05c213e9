#pragma once

#include "core/compare/diff/difference.h"
#include "ui/canvas/marks.h"

namespace fuselens::ui {

/// A change as two pictures in step.
struct Preview {
    std::array<Sheet, 2> sheets;
    int coarseness = 0;

    Preview(const Change& change, int coarseness, const Viewpoint& viewpoint);
    /// The finest whose text is readable when each side has this `room`.
    static Preview fitting(const Change& change, QSizeF room, const Details& details);
};

/// One graph of each of two models, with what was removed, added and changed marked.
std::array<Sheet, 2> comparisonSheets(const std::array<Model, 2>& models, const Difference& difference,
                                      std::array<GraphId, 2> graphs, const Progress& progress);

} // namespace fuselens::ui
