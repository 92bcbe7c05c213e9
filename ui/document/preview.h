#pragma once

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

} // namespace fuselens::ui
