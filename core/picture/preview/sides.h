// The before and after outlines of a Change. Both start with the same inputs and end with the same outputs.
#pragma once

#include "core/picture/outline/outline.h"
#include "core/picture/preview/change.h"

namespace fuselens {

struct Sides {
    /// The coarseness beyond which the pictures get no smaller.
    static constexpr int coarsest = 7;

    std::array<Outline, 2> outlines;
    int inputCount = 0;
    int outputCount = 0;

    /// At `coarseness` 0, each node has a card. At 1, shape arithmetic becomes chips. From 2 on, the parts of both
    /// sides are folded, and then more and more of the rest. The `viewpoint` says which chips and folds the user has
    /// opened.
    Sides(const Change& change, int coarseness, const Viewpoint& viewpoint);

    /// The lowest coarseness that is worth laying out for a change of this size.
    static int finestFor(const Change& change);
};

} // namespace fuselens
