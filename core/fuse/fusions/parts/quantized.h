// The pattern of an operator between a DequantizeLinear and a QuantizeLinear, which the QOrdered operators replace.
#pragma once

#include "core/fuse/match/conditions.h"

#include <cmath>

namespace fuselens::patterns {

struct Quantized {
    Pattern x = value("x");
    Pattern scaleX = value("scale");
    Pattern scaleY = value("scale");
    Pattern zeroX = value("zero point");
    Pattern zeroY = value("zero point");
    Pattern dequantized = op("DequantizeLinear", {x, scaleX, optional(zeroX)});

    Pattern around(const Pattern& inner) const { return op("QuantizeLinear", {inner, scaleY, optional(zeroY)}); }

    /// Both sides are symmetric int8 with one float32 scale each.
    Condition isSymmetricInt8(const Pattern& inner, const Pattern& y) const {
        using enum ElementType;
        const auto positive = [](double number) { return number > 0 && std::isfinite(number); };
        const auto zero = [](double number) { return number == 0; };
        return allOf({hasType(x, {Int8}), hasType(y, {Int8}), hasType(scaleX, {Float32}), hasType(scaleY, {Float32}),
                      hasType(inner, {Float32}), isNumber(scaleX, positive, "positive"),
                      isNumber(scaleY, positive, "positive"), isNumber(zeroX, zero, "0"), isNumber(zeroY, zero, "0")});
    }
};

} // namespace fuselens::patterns
