#include "core/shrink/rounding/halves.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

namespace fuselens {
namespace {

/// The bits of the absolute value. They order like the magnitudes do, and need no special case for NaN.
std::int32_t magnitudeBits(float number) {
    return std::bit_cast<std::int32_t>(number) & INT32_MAX;
}

// These two have no branches, so that loops vectorise. Baseline x86-64 has no instruction for them.
std::uint16_t halfOf(float number) {
    const std::int32_t bits = magnitudeBits(number);
    const std::int32_t normal = (bits - 0x38000000 + 0xFFF + ((bits >> 13) & 1)) >> 13;
    const std::int32_t tiny = std::bit_cast<std::int32_t>(std::bit_cast<float>(bits) + 0.5F) - 0x3F000000;
    const std::int32_t isTiny = -static_cast<std::int32_t>(bits < 0x38800000);
    const std::int32_t finite = std::min((tiny & isTiny) | (normal & ~isTiny), 0x7C00);
    return finite | (bits > 0x7F800000 ? 0x200 : 0) | ((std::bit_cast<std::uint32_t>(number) >> 16) & 0x8000);
}

float floatOfHalf(std::uint32_t half) {
    const auto finite = std::bit_cast<std::uint32_t>(std::bit_cast<float>((half & 0x7FFF) << 13) * 0x1p112F);
    return std::bit_cast<float>(finite | ((half & 0x7C00) == 0x7C00 ? 0x7F800000 : 0) | ((half & 0x8000) << 16));
}

std::vector<float> floatsIn(const std::string& bytes, ElementType type) {
    std::vector<float> numbers(bytes.size() * 8 / bitsOf(type));
    if (type == ElementType::Float32 && !bytes.empty())
        std::memcpy(numbers.data(), bytes.data(), bytes.size());
    for (std::size_t index = 0; type == ElementType::Float16 && index < numbers.size(); ++index) {
        std::uint16_t half = 0;
        std::memcpy(&half, &bytes[2 * index], 2);
        numbers[index] = floatOfHalf(half);
    }
    return numbers;
}

/// How many bytes of the tensor are best read at once.
std::uint64_t chunkSizeOf(const Tensor& tensor) {
    const auto* span = std::get_if<FileSpan>(&tensor.data);
    return std::max<std::uint64_t>(span ? span->file->chunkSize() / 4 * 4 : 0, 1 << 18);
}

class HalvedStorage final : public Storage {
public:
    explicit HalvedStorage(TensorPtr weights) : weights_(std::move(weights)) {}

    std::uint64_t size() const override { return 2 * weights_->count(); }
    std::uint64_t chunkSize() const override { return chunkSizeOf(*weights_) / 2; }

    std::string read(std::uint64_t offset, std::uint64_t length) const override {
        const std::uint64_t first = offset / 2;
        const std::string wide = weights_->bytes(4 * first, 4 * ((offset + length + 1) / 2 - first));
        return bytesOf(floatsIn(wide, ElementType::Float32), ElementType::Float16).substr(offset % 2, length);
    }

private:
    TensorPtr weights_;
};

} // namespace

std::vector<float> floatsOf(const Tensor& tensor) {
    const auto* own = std::get_if<std::string>(&tensor.data);
    return own ? floatsIn(*own, tensor.type) : floatsIn(tensor.bytes(), tensor.type);
}

std::string bytesOf(std::span<const float> numbers, ElementType type) {
    std::string bytes(numbers.size() * bitsOf(type) / 8, '\0');
    char* __restrict const out = bytes.data();
    if (type == ElementType::Float32 && !bytes.empty())
        std::memcpy(out, numbers.data(), numbers.size_bytes());
    for (std::size_t index = 0; type == ElementType::Float16 && index < numbers.size(); ++index) {
        const std::uint16_t half = halfOf(numbers[index]);
        std::memcpy(out + 2 * index, &half, 2);
    }
    return bytes;
}

float nearestHalf(float number) {
    return floatOfHalf(halfOf(number));
}

TensorPtr asFloat16(const TensorPtr& weights) {
    const auto storage = std::make_shared<HalvedStorage>(weights);
    Tensor tensor{ElementType::Float16, weights->dims, FileSpan{storage, 0, storage->size()}, weights->generation + 1};
    if (storage->size() < 4096)
        tensor.data = tensor.bytes();
    return std::make_shared<Tensor>(std::move(tensor));
}

double largestMagnitudeOf(const TensorPtr& weights) {
    const auto size = static_cast<std::uint64_t>(weights->byteCount());
    std::int32_t largest = 0;
    for (std::uint64_t offset = 0, chunk = chunkSizeOf(*weights); offset < size; offset += chunk)
        for (const float number : floatsIn(weights->bytes(offset, std::min(chunk, size - offset)), weights->type))
            largest = std::max(largest, magnitudeBits(number));
    return std::isfinite(std::bit_cast<float>(largest)) ? std::bit_cast<float>(largest) : HUGE_VAL;
}

} // namespace fuselens
