// Decodes the elements of a tensor of any type for display, and computes their statistics.
#pragma once

#include "core/base/progress.h"
#include "core/model/graph/tensor.h"

namespace fuselens {

/// Up to `count` elements from index `first`, which must be a multiple of 8. A complex element gives two numbers. Empty
/// for strings and unknown types.
std::vector<double> numbersOf(const Tensor& tensor, std::int64_t first, std::int64_t count);

/// Like `numbersOf`, but returns bit patterns. The type must have at most 8 bits, and the elements must exist.
std::vector<unsigned> codesOf(const Tensor& tensor, std::int64_t first, std::int64_t count);

std::vector<std::string> firstElements(const Tensor& tensor, std::int64_t count);

struct Statistics {
    /// The count, range, mean and histogram cover only the finite numbers.
    std::int64_t finite = 0;
    double lowest = 0;
    double highest = 0;
    double mean = 0;
    /// Bins of equal width, from `lowest` to `highest`.
    std::vector<std::int64_t> histogram;
    std::int64_t zeros = 0;
    std::int64_t notANumber = 0;
    std::int64_t infinite = 0;

    /// Reads the tensor twice, piece by piece.
    static Statistics of(const Tensor& tensor, const Progress& progress = {});
};

} // namespace fuselens
