// Element types, and constant tensors whose data may stay on disk or be computed on demand.
#pragma once

#include "core/base/file.h"

#include <array>
#include <functional>
#include <map>
#include <optional>
#include <variant>
#include <vector>

namespace fuselens {

/// Numbered as in ONNX. Types that the core does not compute with keep their number and have no name here.
enum class ElementType : int {
    Unknown = 0,
    Float32 = 1,
    UInt8 = 2,
    Int8 = 3,
    UInt16 = 4,
    Int16 = 5,
    Int32 = 6,
    Int64 = 7,
    String = 8,
    Bool = 9,
    Float16 = 10,
    Float64 = 11,
    UInt32 = 12,
    UInt64 = 13,
    BFloat16 = 16,
};

inline constexpr std::array numericTypes{
    ElementType::Float32, ElementType::Float16, ElementType::BFloat16, ElementType::Float64, ElementType::Int64,
    ElementType::Int32,   ElementType::Int16,   ElementType::Int8,     ElementType::UInt64,  ElementType::UInt32,
    ElementType::UInt16,  ElementType::UInt8,   ElementType::Bool};

std::string nameOf(ElementType type);

/// 0 for strings and for types newer than we know.
int bitsOf(ElementType type);

/// float16, bfloat16, float32 or float64.
bool isFloating(ElementType type);

/// Whether Tensor can decode it.
bool isNumeric(ElementType type);

/// The largest relative error of rounding to a floating-point type. 0 for any other type.
double unitRoundoffOf(ElementType type);

using Integers = std::vector<std::int64_t>;

struct Tensor;
using TensorPtr = std::shared_ptr<const Tensor>;

/// The inputs of one run, by name.
using Feed = std::map<std::string, TensorPtr>;

/// Constant data in the layout of ONNX's `raw_data`, or strings separated by NUL. Large tensors are read on demand.
struct Tensor {
    ElementType type = ElementType::Unknown;
    Integers dims;
    std::variant<std::string, FileSpan> data;
    /// The length of the chain of lazy computations between this tensor and stored data.
    int generation = 0;

    /// Rounds the numbers to `type`, which must be numeric.
    static TensorPtr of(ElementType type, Integers dims, const std::vector<double>& numbers);
    /// An int64 vector.
    static TensorPtr of(const Integers& integers);

    /// A tensor that `compute` makes from `inputs`: at once if it is small, and otherwise on each read, to save memory.
    static TensorPtr computed(ElementType type, Integers dims, const std::vector<TensorPtr>& inputs,
                              std::function<std::string()> compute);

    /// Multiplies each `run` consecutive elements by the next of `gains`, cyclically. Computed in chunks on each read.
    static TensorPtr scaled(const TensorPtr& weights, std::vector<double> gains, std::int64_t run);

    std::int64_t count() const;
    std::int64_t byteCount() const { return count() * bitsOf(type) / 8; }
    /// False for types that `numbers` cannot decode, and for data in a missing file.
    bool isReadable() const;
    std::string bytes() const;
    std::string bytes(std::uint64_t offset, std::uint64_t length) const;
    std::vector<double> numbers() const;
    Integers integers() const;
    /// The same data under other dimensions; data on disk stays there.
    TensorPtr reshaped(Integers newDims) const;
    /// The elements of a tiny tensor ("0.5", "[0, 1]"), else its size ("⟨768×3072⟩").
    std::string summary() const;
};

/// The product of `dims`, or nothing if one is negative or it overflows.
std::optional<std::int64_t> elementCount(const Integers& dims);

} // namespace fuselens
