// The elements of a tensor of any type, for people to look at.
#pragma once

#include "core/base/progress.h"
#include "core/model/graph/tensor.h"

namespace fuselens {

/// Up to `count` elements from `first` on, which is a multiple of 8. A complex one gives two numbers. Empty for strings
/// and types that we do not know.
std::vector<double> numbersOf(const Tensor& tensor, std::int64_t first, std::int64_t count);

/// The same as bit patterns, for a type of at most 8 bits that has so many elements.
std::vector<unsigned> codesOf(const Tensor& tensor, std::int64_t first, std::int64_t count);

/// The first elements, as text.
std::vector<std::string> firstElements(const Tensor& tensor, std::int64_t count);

struct Statistics {
    /// These are of the finite numbers.
    std::int64_t finite = 0;
    double lowest = 0;
    double highest = 0;
    double mean = 0;
    /// Even steps from the lowest to the highest.
    std::vector<std::int64_t> histogram;
    std::int64_t zeros = 0;
    std::int64_t notANumber = 0;
    std::int64_t infinite = 0;

    /// Reads the tensor twice, piece by piece.
    static Statistics of(const Tensor& tensor, const Progress& progress = {});
};

} // namespace fuselens
