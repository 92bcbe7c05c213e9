#pragma once

#include "core/picture/layout/layout.h"

#include <array>

namespace fuselens::layout {

/// Lays out two uncut plans so that their first rows lie at the same places, and their last rows too. Each of those
/// rows has the same blocks on both sides, in the same order. The two segments have the same bounds.
std::array<Segment, 2> arrangeInStep(const std::array<const Plan*, 2>& plans, std::array<std::vector<Block>, 2> blocks,
                                     int rowGap);

} // namespace fuselens::layout
