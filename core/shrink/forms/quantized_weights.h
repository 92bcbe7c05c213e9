// Weights in fewer bits. Each is computed piece by piece whenever it is read, so that none takes memory.
#pragma once

#include "core/model/graph/tensor.h"

namespace fuselens {

/// float32 weights, seen as rows.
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
/// Of float32 weights; infinite if one is not finite.
double largestMagnitudeOf(const TensorPtr& weights);

/// Codes up to ± `limit`, with one scale for each row, or else for each column. None is below its entry in `least`.
QuantizedWeights asInt8(const Matrix& matrix, bool scalesRows, int limit, const std::vector<double>& least);

inline constexpr std::int64_t int4Block = 32;
/// Rows × blocks × bytes, with two codes in each byte, the first in the low bits. A code of 8 is 0. A block has an even
/// `length` of at most `int4Block`.
QuantizedWeights asInt4(const Matrix& matrix, std::int64_t length);

} // namespace fuselens
