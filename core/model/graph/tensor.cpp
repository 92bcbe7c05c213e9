#include "core/model/graph/tensor.h"

#include "core/base/error.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace fuselens {
namespace {

static_assert(std::endian::native == std::endian::little, "ONNX data is little-endian");

struct TypeInfo {
    const char* name;
    int bits;
};

constexpr auto typeTable = std::to_array<TypeInfo>({
    {"unknown", 0},        {"float32", 32},  {"uint8", 8},        {"int8", 8},           {"uint16", 16},
    {"int16", 16},         {"int32", 32},    {"int64", 64},       {"string", 0},         {"bool", 8},
    {"float16", 16},       {"float64", 64},  {"uint32", 32},      {"uint64", 64},        {"complex64", 64},
    {"complex128", 128},   {"bfloat16", 16}, {"float8e4m3fn", 8}, {"float8e4m3fnuz", 8}, {"float8e5m2", 8},
    {"float8e5m2fnuz", 8}, {"uint4", 4},     {"int4", 4},         {"float4e2m1", 4},     {"float8e8m0", 8},
    {"uint2", 2},          {"int2", 2},      {"float6e2m3", 6},   {"float6e3m2", 6},
});

const TypeInfo* infoOf(ElementType type) {
    const auto index = static_cast<std::size_t>(type);
    return index < typeTable.size() ? &typeTable.at(index) : nullptr;
}

/// Reading recurses through the generations of a computed tensor, so their number is bounded.
constexpr int generationLimit = 8;

__extension__ using Float16 = _Float16;

struct BFloat16 {
    std::uint16_t bits = 0;

    BFloat16() = default;
    explicit BFloat16(double number) {
        const auto wide = std::bit_cast<std::uint32_t>(static_cast<float>(number));
        bits = (wide + 0x7FFF + ((wide >> 16) & 1)) >> 16; // to nearest, ties to even
    }
    operator float() const { return std::bit_cast<float>(std::uint32_t{bits} << 16); }
};

/// Calls `action` with a value of the C++ type that stores `type`.
template <typename Action>
auto withStorageOf(ElementType type, Action action) {
    using enum ElementType;
    // clang-format off
    switch (type) {
    case Float32: return action(float{});
    case Float64: return action(double{});
    case Float16: return action(fuselens::Float16{});
    case BFloat16: return action(fuselens::BFloat16{});
    case Bool:
    case UInt8: return action(std::uint8_t{});
    case UInt16: return action(std::uint16_t{});
    case UInt32: return action(std::uint32_t{});
    case UInt64: return action(std::uint64_t{});
    case Int8: return action(std::int8_t{});
    case Int16: return action(std::int16_t{});
    case Int32: return action(std::int32_t{});
    case Int64: return action(std::int64_t{});
    default: throw Error("{} elements cannot be read as numbers", nameOf(type));
    }
    // clang-format on
}

template <typename Number>
std::vector<Number> decodeAs(const Tensor& tensor) {
    const std::string bytes = tensor.bytes();
    return withStorageOf(tensor.type, [&](auto element) {
        std::vector<Number> result(bytes.size() / sizeof element);
        for (std::size_t i = 0; i < result.size(); ++i) {
            std::memcpy(&element, bytes.data() + i * sizeof element, sizeof element);
            result[i] = static_cast<Number>(+element);
        }
        return result;
    });
}

template <typename Number>
std::string encode(ElementType type, const std::vector<Number>& numbers) {
    return withStorageOf(type, [&](auto element) {
        std::string bytes(numbers.size() * sizeof element, '\0');
        for (std::size_t i = 0; i < numbers.size(); ++i) {
            element = static_cast<decltype(element)>(numbers[i]);
            std::memcpy(bytes.data() + i * sizeof element, &element, sizeof element);
        }
        return bytes;
    });
}

class ComputedStorage final : public Storage {
public:
    ComputedStorage(std::uint64_t size, std::function<std::string()> compute)
        : size_(size), compute_(std::move(compute)) {}

    std::uint64_t size() const override { return size_; }
    std::uint64_t chunkSize() const override { return size_; }
    std::string read(std::uint64_t offset, std::uint64_t length) const override {
        return compute_().substr(offset, length);
    }

private:
    std::uint64_t size_;
    std::function<std::string()> compute_;
};

class ScaledStorage final : public Storage {
public:
    ScaledStorage(TensorPtr weights, std::vector<double> gains, std::int64_t run)
        : weights_(std::move(weights)), gains_(std::move(gains)), run_(run) {}

    std::uint64_t size() const override { return weights_->byteCount(); }

    /// `offset` and `length` must be whole numbers of elements.
    std::string read(std::uint64_t offset, std::uint64_t length) const override {
        std::vector<double> numbers = Tensor{weights_->type, {}, weights_->bytes(offset, length)}.numbers();
        for (std::uint64_t index = offset * 8 / bitsOf(weights_->type); double& number : numbers)
            number *= gains_[index++ / run_ % gains_.size()];
        return encode(weights_->type, numbers);
    }

private:
    TensorPtr weights_;
    std::vector<double> gains_;
    std::uint64_t run_;
};

} // namespace

std::string nameOf(ElementType type) {
    return infoOf(type) ? infoOf(type)->name : formatted("type {}", static_cast<int>(type));
}

int bitsOf(ElementType type) {
    return infoOf(type) ? infoOf(type)->bits : 0;
}

bool isFloating(ElementType type) {
    return unitRoundoffOf(type) > 0;
}

bool isNumeric(ElementType type) {
    using enum ElementType;
    return (type >= Float32 && type <= UInt64 && type != String) || type == BFloat16;
}

double unitRoundoffOf(ElementType type) {
    switch (type) {
    case ElementType::BFloat16:
        return 0x1p-8;
    case ElementType::Float16:
        return 0x1p-11;
    case ElementType::Float32:
        return 0x1p-24;
    case ElementType::Float64:
        return 0x1p-53;
    default:
        return 0;
    }
}

std::optional<std::int64_t> elementCount(const Integers& dims) {
    std::int64_t count = 1;
    for (const std::int64_t dim : dims)
        if (dim < 0 || __builtin_mul_overflow(count, dim, &count))
            return {};
    return count;
}

TensorPtr Tensor::of(ElementType type, Integers dims, const std::vector<double>& numbers) {
    return std::make_shared<Tensor>(type, std::move(dims), encode(type, numbers));
}

TensorPtr Tensor::of(const Integers& integers) {
    return std::make_shared<Tensor>(ElementType::Int64, Integers{std::ssize(integers)},
                                    encode(ElementType::Int64, integers));
}

TensorPtr Tensor::computed(ElementType type, Integers dims, const std::vector<TensorPtr>& inputs,
                           std::function<std::string()> compute) {
    const auto tensor = std::make_shared<Tensor>(type, std::move(dims));
    const auto size = static_cast<std::uint64_t>(tensor->byteCount());
    for (const TensorPtr& input : inputs)
        tensor->generation = std::max(tensor->generation, input ? input->generation + 1 : 0);
    if (size < 4096 || tensor->generation > generationLimit)
        *tensor = {type, tensor->dims, compute()};
    else
        tensor->data = FileSpan{std::make_shared<ComputedStorage>(size, std::move(compute)), 0, size};
    return tensor;
}

TensorPtr Tensor::scaled(const TensorPtr& weights, std::vector<double> gains, std::int64_t run) {
    const auto scaling = std::make_shared<ScaledStorage>(weights, std::move(gains), run);
    const FileSpan span{scaling, 0, scaling->size()};
    if (weights->generation > generationLimit)
        return std::make_shared<Tensor>(weights->type, weights->dims, span.read());
    return std::make_shared<Tensor>(weights->type, weights->dims, span, weights->generation + 1);
}

std::int64_t Tensor::count() const {
    return elementCount(dims).value_or(0);
}

bool Tensor::isReadable() const {
    const auto* span = std::get_if<FileSpan>(&data);
    return isNumeric(type) && (!span || span->file->problem().empty());
}

std::string Tensor::bytes() const {
    const auto* span = std::get_if<FileSpan>(&data);
    return span ? span->read() : std::get<std::string>(data);
}

std::string Tensor::bytes(std::uint64_t offset, std::uint64_t length) const {
    const auto* span = std::get_if<FileSpan>(&data);
    return span ? span->file->read(span->offset + offset, length) : std::get<std::string>(data).substr(offset, length);
}

std::vector<double> Tensor::numbers() const {
    return decodeAs<double>(*this);
}

Integers Tensor::integers() const {
    return decodeAs<std::int64_t>(*this);
}

TensorPtr Tensor::reshaped(Integers newDims) const {
    return std::make_shared<Tensor>(type, std::move(newDims), data, generation);
}

std::string Tensor::summary() const {
    const auto integer = [](std::int64_t n) { return n == INT64_MAX ? "max" : std::to_string(n); };
    if (count() > 6 || dims.size() > 1 || (count() > 2 && isFloating(type)) || !isReadable() ||
        std::holds_alternative<FileSpan>(data))
        return dims.empty() ? "scalar" : "⟨" + joined(dims, "×", integer) + "⟩";
    const std::string elements = isFloating(type)
                                     ? joined(numbers(), ", ", [](double n) { return formatted("{:.5g}", n); })
                                     : joined(integers(), ", ", integer);
    return dims.empty() ? elements : "[" + elements + "]";
}

} // namespace fuselens
