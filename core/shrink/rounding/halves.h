// Converts between float32 and float16, quickly enough for all weights of a model.
#pragma once

#include "core/model/graph/tensor.h"

#include <span>

namespace fuselens {

inline constexpr float largestHalf = 65504;

/// The elements of a tensor of float32 or float16.
std::vector<float> floatsOf(const Tensor& tensor);
/// `type` is float32 or float16.
std::string bytesOf(std::span<const float> numbers, ElementType type);
/// The nearest number that float16 has.
float nearestHalf(float number);

/// Float32 weights in float16. They are converted piece by piece whenever they are read, so they take no memory.
TensorPtr asFloat16(const TensorPtr& weights);
/// The largest absolute value of float32 weights, or infinity if one of them is not finite.
double largestMagnitudeOf(const TensorPtr& weights);

} // namespace fuselens
