// Converts float32 weights to float16, int8 or int4. The results are lazy: they are computed piece by piece whenever
// they are read, so they take no memory.
#pragma once

#include "core/model/graph/tensor.h"

namespace fuselens {

/// A view of float32 weights as a matrix.
struct Matrix {
    TensorPtr stored;
    /// Whether the rows are the columns of what is stored.
    bool isTransposed = false;

    std::int64_t rows() const { return isTransposed ? stored->count() / stored->dims.front() : stored->dims.front(); }
    std::int64_t width() const { return stored->count() / rows(); }
    Matrix transposed() const { return {stored, !isTransposed}; }
    std::vector<float> read(std::int64_t first, std::int64_t count) const;
};

struct QuantizedWeights {
    TensorPtr codes;
    TensorPtr scales;
};

TensorPtr asFloat16(const TensorPtr& weights);
/// The largest absolute value of float32 weights, or infinity if one of them is not finite.
double largestMagnitudeOf(const TensorPtr& weights);

/// Codes up to ±`limit`, with one scale for each row, or else for each column. No scale is below its entry in `least`.
QuantizedWeights asInt8(const Matrix& matrix, bool scalesRows, int limit, const std::vector<double>& least);

inline constexpr std::int64_t int4Block = 32;
/// The codes have the shape rows × blocks × bytes, with two in each byte, the first in the low bits. The code 8 stands
/// for 0. `length` is the size of a block, which must be even and at most `int4Block`.
QuantizedWeights asInt4(const Matrix& matrix, std::int64_t length);

} // namespace fuselens
