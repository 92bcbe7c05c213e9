#pragma once

#include <array>
#include <string>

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

/// The largest relative error of rounding to a floating type.
double roundingOf(ElementType type);

} // namespace fuselens
