// Measures how close a result is to the expected one, as a cosine and a relative error.
#pragma once

#include "core/model/graph/tensor.h"

namespace fuselens {

/// Each part of a tensor that has a scale of its own is measured separately, and the worst part counts.
struct Closeness {
    /// For a single number with relative error e, this is 1 / √(1 + e²). For labels, indices and text, it is the share
    /// of equal elements. It is 0 if the shapes differ, or if some element is finite on only one side.
    double cosine = 1;
    /// ‖got − want‖ / ‖want‖. It is infinite if the shapes differ, or if some element is finite on only one side.
    double relativeError = 0;

    /// With `mayOverflow`, elements that are not finite in `want` are ignored.
    static Closeness of(const Tensor& want, const Tensor& got, bool mayOverflow = false);
    /// Keeps the worse cosine and the worse relative error.
    void merge(const Closeness& other);
};

/// The relative error that rounding can explain, if `type` is the least precise type in the computation.
double toleranceFor(ElementType type);

} // namespace fuselens
