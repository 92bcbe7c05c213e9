#include "core/shrink/forms/quantized_weights.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <span>

namespace fuselens {
namespace {

/// Writes one row of a result.
using RowMaker = std::function<void(std::int64_t row, std::span<const float> weights, char* out)>;

std::int64_t rowsAtOnce(const Matrix& matrix) {
    // Columns are read a piece of each row at a time, which pays only for long pieces.
    return std::max(1Z, (matrix.isTransposed ? 1Z << 22 : 1Z << 16) / matrix.width());
}

class RowwiseStorage final : public Storage {
public:
    RowwiseStorage(Matrix matrix, std::uint64_t rowBytes, RowMaker make)
        : matrix_(std::move(matrix)), rowBytes_(rowBytes), make_(std::move(make)) {}

    std::uint64_t size() const override { return matrix_.rows() * rowBytes_; }
    std::uint64_t chunkSize() const override { return rowsAtOnce(matrix_) * rowBytes_; }

    std::string read(std::uint64_t offset, std::uint64_t length) const override {
        const auto first = static_cast<std::int64_t>(offset / rowBytes_);
        const auto count = static_cast<std::int64_t>((offset + length + rowBytes_ - 1) / rowBytes_) - first;
        const std::vector<float> weights = matrix_.read(first, count);
        const std::int64_t width = matrix_.width();
        std::string bytes(count * rowBytes_, '\0');
        for (std::int64_t row = 0; row < count; ++row)
            make_(first + row, std::span(weights).subspan(row * width, width), &bytes[row * rowBytes_]);
        return bytes.substr(offset - first * rowBytes_, length);
    }

private:
    Matrix matrix_;
    std::uint64_t rowBytes_;
    RowMaker make_;
};

TensorPtr rowwise(const Matrix& matrix, ElementType type, Integers dims, RowMaker make) {
    Tensor tensor{type, std::move(dims), {}, matrix.stored->generation + 1};
    const auto storage = std::make_shared<RowwiseStorage>(matrix, tensor.byteCount() / matrix.rows(), std::move(make));
    tensor.data = FileSpan{storage, 0, storage->size()};
    if (storage->size() < 4096)
        tensor.data = tensor.bytes();
    return std::make_shared<Tensor>(std::move(tensor));
}

/// Views any tensor as rows that are short enough to read at once.
Matrix inRows(const TensorPtr& weights) {
    const std::int64_t width = weights->dims.size() > 1 ? weights->dims.back() : 1;
    return {weights->reshaped({weights->count() / width, width})};
}

/// The bits of the absolute value. They order like the magnitudes do, and need no special case for NaN.
std::int32_t magnitudeBits(float number) {
    return std::bit_cast<std::int32_t>(number) & INT32_MAX;
}

/// The largest magnitude in each row, or else in each column.
std::vector<float> largestMagnitudes(const Matrix& stored, bool ofRows) {
    const std::int64_t width = stored.width();
    std::vector<std::int32_t> largest(ofRows ? stored.rows() : width);
    for (std::int64_t first = 0; first < stored.rows(); first += rowsAtOnce(stored)) {
        const std::vector<float> weights = stored.read(first, std::min(rowsAtOnce(stored), stored.rows() - first));
        for (std::int64_t row = 0; row * width < std::ssize(weights); ++row) {
            const float* from = &weights[row * width];
            std::int32_t most = 0;
            for (std::int64_t column = 0; ofRows && column < width; ++column)
                most = std::max(most, magnitudeBits(from[column]));
            for (std::int64_t column = 0; !ofRows && column < width; ++column)
                largest[column] = std::max(largest[column], magnitudeBits(from[column]));
            if (ofRows)
                largest[first + row] = most;
        }
    }
    std::vector<float> numbers(largest.size());
    std::memcpy(numbers.data(), largest.data(), numbers.size() * sizeof(float));
    return numbers;
}

/// Rounds to the nearest integer. The magnitude must be far below 2²².
std::int32_t rounded(float number) {
    constexpr float shift = 0x1.8p23F;
    return std::bit_cast<std::int32_t>(number + shift) - std::bit_cast<std::int32_t>(shift);
}

/// Converts to float16 without branches, so that loops vectorise. Baseline x86-64 has no instruction for this.
std::uint16_t halfOf(float number) {
    const std::int32_t bits = magnitudeBits(number);
    const std::int32_t normal = (bits - 0x38000000 + 0xFFF + ((bits >> 13) & 1)) >> 13;
    const std::int32_t tiny = std::bit_cast<std::int32_t>(std::bit_cast<float>(bits) + 0.5F) - 0x3F000000;
    const std::int32_t isTiny = -static_cast<std::int32_t>(bits < 0x38800000);
    const std::int32_t finite = std::min((tiny & isTiny) | (normal & ~isTiny), 0x7C00);
    return finite | (bits > 0x7F800000 ? 0x200 : 0) | ((std::bit_cast<std::uint32_t>(number) >> 16) & 0x8000);
}

/// Maps the weight furthest from 0 to -8, since the range from -8 to 7 reaches further on that side.
float scaleOfBlock(std::span<const float> block) {
    std::int32_t above = 0;
    std::int32_t most = 0;
    for (const float weight : block) {
        above = std::max(above, std::bit_cast<std::int32_t>(weight));
        most = std::max(most, magnitudeBits(weight));
    }
    return std::bit_cast<float>(most) / (above == most ? -8.F : 8.F);
}

float inverseOf(float scale) {
    return std::isnormal(scale) ? 1 / scale : 0;
}

using Block = std::array<float, int4Block>;

/// The signed codes of a block, from -8 to 7.
std::array<std::int32_t, int4Block> codesOf(const Block& block) {
    const float gain = inverseOf(scaleOfBlock(block));
    std::array<std::int32_t, int4Block> codes{};
    for (std::size_t index = 0; index < codes.size(); ++index)
        codes[index] = std::clamp(rounded(block[index] * gain), -8, 7);
    return codes;
}

/// Fits the scale to the codes by least squares, which makes up for some of the rounding.
float bestScaleOf(const Block& block) {
    const auto codes = codesOf(block);
    std::array<double, 4> products{}; // several sums, so that the loop vectorises
    std::int32_t squares = 0;
    for (std::size_t index = 0; index < codes.size(); ++index) {
        products[index % products.size()] += static_cast<double>(block[index]) * codes[index];
        squares += codes[index] * codes[index];
    }
    return squares == 0 ? scaleOfBlock(block)
                        : static_cast<float>(std::ranges::fold_left(products, 0.0, std::plus()) / squares);
}

} // namespace

std::vector<float> Matrix::read(std::int64_t first, std::int64_t count) const {
    const std::int64_t length = width();
    std::vector<float> numbers(count * length);
    if (!isTransposed) {
        std::memcpy(numbers.data(),
                    stored->bytes(first * length * sizeof(float), numbers.size() * sizeof(float)).data(),
                    numbers.size() * sizeof(float));
        return numbers;
    }
    // A few stored rows at a time, so that what is written stays in the cache.
    constexpr std::int64_t together = 16;
    std::vector<float> pieces(together * count);
    for (std::int64_t column = 0; column < length; column += together) {
        const std::int64_t some = std::min(together, length - column);
        for (std::int64_t next = 0; next < some; ++next)
            std::memcpy(&pieces[next * count],
                        stored->bytes(((column + next) * rows() + first) * sizeof(float), count * sizeof(float)).data(),
                        count * sizeof(float));
        for (std::int64_t row = 0; row < count; ++row)
            for (std::int64_t next = 0; next < some; ++next)
                numbers[row * length + column + next] = pieces[next * count + row];
    }
    return numbers;
}

TensorPtr asFloat16(const TensorPtr& weights) {
    return rowwise(inRows(weights), ElementType::Float16, weights->dims,
                   [](std::int64_t /*row*/, std::span<const float> row, char* __restrict out) {
                       for (std::size_t index = 0; index < row.size(); ++index) {
                           const std::uint16_t half = halfOf(row[index]);
                           std::memcpy(out + 2 * index, &half, 2);
                       }
                   });
}

double largestMagnitudeOf(const TensorPtr& weights) {
    const float largest = std::ranges::max(largestMagnitudes(inRows(weights), false), {}, magnitudeBits);
    return std::isfinite(largest) ? largest : HUGE_VAL;
}

QuantizedWeights asInt8(const Matrix& matrix, bool scalesRows, int limit, const std::vector<double>& least) {
    std::vector<double> scales;
    std::vector<float> gains;
    for (const float largest : largestMagnitudes({matrix.stored}, scalesRows != matrix.isTransposed)) {
        const double floor = scales.size() < least.size() ? least[scales.size()] : 0;
        const float own = largest / static_cast<float>(limit);
        // The sums of a row of zeros are 0 whatever the scale, but its bias is rounded to that.
        const double scale = std::max<double>(std::fpclassify(own) == FP_SUBNORMAL ? 0 : own, floor);
        scales.push_back(scale == 0 ? 1 : scale);
        gains.push_back(inverseOf(static_cast<float>(scales.back())));
    }
    const auto make = [scalesRows, gains](std::int64_t row, std::span<const float> weights, char* __restrict out) {
        for (std::size_t index = 0; scalesRows && index < weights.size(); ++index)
            out[index] = static_cast<char>(rounded(weights[index] * gains[row]));
        for (std::size_t index = 0; !scalesRows && index < weights.size(); ++index)
            out[index] = static_cast<char>(rounded(weights[index] * gains[index]));
    };
    return {rowwise(matrix, ElementType::Int8, {matrix.rows(), matrix.width()}, make),
            Tensor::of(ElementType::Float32, {std::ssize(scales)}, scales)};
}

QuantizedWeights asInt4(const Matrix& matrix, std::int64_t length) {
    const std::int64_t blocks = (matrix.width() + length - 1) / length;
    const auto blockOf = [length](std::span<const float> row, std::int64_t index) {
        Block block{};
        std::memcpy(block.data(), &row[index * length],
                    std::min(length, std::ssize(row) - index * length) * sizeof(float));
        return block;
    };
    const auto makeCodes = [=](std::int64_t /*row*/, std::span<const float> row, char* __restrict out) {
        for (std::int64_t index = 0; index < blocks; ++index) {
            const auto codes = codesOf(blockOf(row, index));
            for (std::int64_t pair = 0; pair < length / 2; ++pair)
                out[index * length / 2 + pair] =
                    static_cast<char>((codes[2 * pair] + 8) | (codes[2 * pair + 1] + 8) << 4);
        }
    };
    const auto makeScales = [=](std::int64_t /*row*/, std::span<const float> row, char* out) {
        for (std::int64_t index = 0; index < blocks; ++index) {
            const float scale = bestScaleOf(blockOf(row, index));
            std::memcpy(out + index * sizeof scale, &scale, sizeof scale);
        }
    };
    return {rowwise(matrix, ElementType::UInt8, {matrix.rows(), blocks, length / 2}, makeCodes),
            rowwise(matrix, ElementType::Float32, {matrix.rows(), blocks}, makeScales)};
}

} // namespace fuselens
