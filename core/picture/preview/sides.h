#pragma once

#include "core/picture/outline/outline.h"
#include "core/picture/preview/change.h"

namespace fuselens {

/// The two pictures of a change. Both start with the same inputs and end with the same outputs.
struct Sides {
    /// From here on, pictures are no smaller.
    static constexpr int coarsest = 7;

    std::array<Outline, 2> outlines;
    int inputCount = 0;
    int outputCount = 0;

    /// At a `coarseness` of 0, each node has a card. At 1, shape arithmetic is chips. From 2 on, the fusion's parts are
    /// folded, and then ever more of the rest. The `viewpoint` says which of those the user has opened.
    Sides(const Change& change, int coarseness, const Viewpoint& viewpoint);

    /// The least coarseness that is worth a layout.
    static int finestFor(const Change& change);
};

} // namespace fuselens
