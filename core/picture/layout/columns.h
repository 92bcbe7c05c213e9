// Divides a tall picture into columns, as a newspaper does with text, so that it can be shown whole on a wide screen.
#pragma once

#include "core/picture/layout/layout.h"

namespace fuselens::layout {

/// Returns the boxes of each of `count` columns, from top to bottom, or nothing if the picture has too few rows.
/// `boxes` and `frames` are where a layout in one column has put those. The columns are about equally tall, and end
/// where few values cross and no frame is open.
std::vector<std::vector<int>> columnsOf(const Diagram& diagram, const std::vector<Rect>& boxes,
                                        const std::vector<Rect>& frames, int count);

} // namespace fuselens::layout
