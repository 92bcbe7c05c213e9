#pragma once

#include "core/model/graph/tensor.h"

#include <random>

namespace fuselens {

/// Seeded test data.
class Random {
public:
    explicit Random(unsigned seed) : engine_(seed) {}

    /// Floats are bell-shaped around 0 with this `spread`. 8-bit integers take every code, and others lie in [0,
    /// `limit`). Throws Error for other types, and for sizes that would take too long.
    TensorPtr tensor(ElementType type, const Integers& dims, double spread = 1, std::int64_t limit = 2);

    /// Each element of a float tensor times a factor within `amount` of 1. Whole numbers stay, since they may be masks
    /// or codes.
    TensorPtr shaken(const Tensor& tensor, double amount);
    std::int64_t below(std::int64_t limit) { return static_cast<std::int64_t>(engine_() % std::max(limit, 1Z)); }

private:
    std::mt19937_64 engine_;
};

} // namespace fuselens
