#pragma once

#include "core/model/graph/tensor.h"

namespace fuselens {

/// How near a result is to the one that is wanted. Large elements would drown the others, so each part of a tensor that
/// has a scale of its own is measured apart: logits beside masked ones, or scores beside boxes. The worst part counts.
struct Closeness {
    /// One number has no direction to lose, so its error counts as if it stood at a right angle. For labels, indices
    /// and text, this is the share that is equal. It is 0 if the shapes differ, or just one of the two is finite
    /// somewhere.
    double cosine = 1;
    /// The length of the difference over that of the wanted result. Infinite where the cosine is 0 for those causes.
    double relativeError = 0;

    /// With `mayOverflow`, elements are passed over where the wanted one is not finite.
    static Closeness of(const Tensor& want, const Tensor& got, bool mayOverflow = false);
    /// The worse of each figure.
    void merge(const Closeness& other);
};

/// The relative difference that rounding explains, where `type` is the coarsest one on the way.
double toleranceFor(ElementType type);

} // namespace fuselens
