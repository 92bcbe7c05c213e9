#pragma once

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
