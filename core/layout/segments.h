#pragma once

#include "core/layout/layout.h"

namespace fuselens::layout {

/// The boxes of each segment. Every link stays in its segment or leads to a later one.
std::vector<std::vector<int>> splitIntoSegments(const Diagram& diagram, const std::vector<std::uint32_t>& earlierCuts);

} // namespace fuselens::layout
