#include "core/fusions/catalogue.h"
#include "core/match/conditions.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace fuselens::fusions {
namespace {

using namespace patterns;

/// The kernel computes the erf form. The tanh form will do if it rounds to the same code for every input.
Condition givesErfCodes(const Pattern& gelu, const Pattern& scaleX, const Pattern& scaleY) {
    return [=](const Site& site) -> Verdict {
        const auto* approximate = site.node(gelu).find<std::string>("approximate");
        if (site.node(gelu).op == "Gelu" && (!approximate || *approximate == "none"))
            return {};
        const auto differs = [&](int input) {
            const double x = input * site.number(scaleX);
            const auto code = [&](double gate) {
                return std::clamp(std::nearbyint(x / 2 * (1 + gate) / site.number(scaleY)), -128.0, 127.0);
            };
            return code(std::erf(x / std::numbers::sqrt2)) !=
                   code(std::tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x)));
        };
        if (const auto count = std::ranges::count_if(std::views::iota(-128, 128), differs); count > 0)
            return no(site[gelu],
                      "{} is the tanh form, which rounds differently from the kernel's erf form for {} of "
                      "the 256 codes",
                      site.name(site.nodeId(gelu)), count);
        return {};
    };
}

} // namespace

Fusion qOrderedGelu() {
    using enum ElementType;
    const Pattern x = value("x");
    const Pattern scaleX = value("scale");
    const Pattern scaleY = value("scale");
    const Pattern zeroX = value("zero point");
    const Pattern zeroY = value("zero point");
    const Pattern real = op("DequantizeLinear", {x, scaleX, optional(zeroX)});
    const Pattern gelu = oneOf({op("Gelu", {real}), msOp("Gelu", {real}), msOp("FastGelu", {real})});
    const Pattern y = op("QuantizeLinear", {gelu, scaleY, optional(zeroY)});
    const auto positive = [](double number) { return number > 0 && std::isfinite(number); };
    const auto zero = [](double number) { return number == 0; };
    return {.name = "qordered-gelu",
            .formula = "QuantizeLinear(Gelu(DequantizeLinear(x))) in int8",
            .becomes = "QOrderedGelu",
            .pattern = y,
            .hallmarks = {gelu, real},
            .where = {hasType(x, {Int8}), hasType(y, {Int8}), hasType(scaleX, {Float32}), hasType(scaleY, {Float32}),
                      hasType(gelu, {Float32}), isNumber(scaleX, positive, "positive"),
                      isNumber(scaleY, positive, "positive"), isNumber(zeroX, zero, "0"), isNumber(zeroY, zero, "0"),
                      givesErfCodes(gelu, scaleX, scaleY), isReadOnlyHere(gelu, true)},
            .replacement = [=](Rewrite& r) {
                const Operand result = r.make(ops::qOrderedGelu, {x, scaleX, scaleY}, {{"order_X", 1}, {"order_Y", 1}});
                r.moveShapeReaders(gelu, result);
                return result;
            }};
}

} // namespace fuselens::fusions
