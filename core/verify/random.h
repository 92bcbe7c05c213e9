#pragma once

#include "core/graph/tensor.h"

#include <random>

namespace fuselens {

/// Seeded test data.
class Random {
public:
    explicit Random(unsigned seed) : engine_(seed) {}

    /// Floats are bell-shaped around 0 with this `spread`. 8-bit integers take every code, and others lie in [0,
    /// `limit`). Throws Error for other types, and for sizes that would take too long.
    TensorPtr tensor(ElementType type, const Integers& dims, double spread = 1, std::int64_t limit = 2);

private:
    std::mt19937_64 engine_;
};

} // namespace fuselens
