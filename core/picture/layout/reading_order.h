// Orders the boxes of a diagram as a reader would follow them, one branch at a time.
#pragma once

#include "core/picture/layout/diagram.h"

namespace fuselens::layout {

/// The boxes in an order that keeps producers near their readers: a post-order from the deepest box, longest branch
/// first, so that a short branch comes just before its reader. A box that the deepest one does not need, such as a side
/// output, follows its last input.
std::vector<int> readingOrder(const Diagram& diagram);

} // namespace fuselens::layout
