#pragma once

#include "core/graph/tensor.h"

namespace fuselens {

/// How near a result is to the one that is wanted.
struct Closeness {
    /// 0 if the shapes differ, or just one of the two is finite somewhere.
    double cosine = 1;
    /// The length of the difference over that of the wanted result. Infinite where the cosine is 0 for those causes.
    double relativeError = 0;

    static Closeness of(const Tensor& want, const Tensor& got);
    /// The worse of each figure.
    void merge(const Closeness& other);
};

} // namespace fuselens
