#pragma once

#include "core/model/graph/tensor.h"

namespace fuselens {

/// How far each element of a result is from that of the original, in units that suit the element.
struct ElementErrors {
    /// With a sign. It is infinite where only one side is finite. Strings count as one element.
    std::vector<double> elements;
    /// Of the elements that are finite on both sides, in the tensor's own units.
    double largest = 0;

    /// The two have one type and shape. A float's unit is its own size plus that of a small element of its tensor, and
    /// an integer's is 1. With `plusOne`, either's is its size plus 1.
    static ElementErrors between(const Tensor& want, const Tensor& got, bool hasFloorOfOne = false);
};

} // namespace fuselens
