// Measures the error of each element of a result, relative to a scale that suits that element.
#pragma once

#include "core/model/graph/tensor.h"

namespace fuselens {

struct ElementErrors {
    /// The signed errors. One is infinite where only one side is finite. A tensor of strings counts as one element.
    std::vector<double> elements;
    /// The largest absolute difference, unscaled, among the elements that are finite on both sides. The rounding of
    /// a mask, whose elements lie near the limit of float32, does not count.
    double largest = 0;

    /// The tensors must have the same type and shape. A float's error is divided by |want| plus the magnitude of a
    /// small element of the tensor, and an integer's is not scaled. With `hasFloorOfOne`, both are divided by |want| +
    /// 1.
    static ElementErrors between(const Tensor& want, const Tensor& got, bool hasFloorOfOne = false);
};

} // namespace fuselens
