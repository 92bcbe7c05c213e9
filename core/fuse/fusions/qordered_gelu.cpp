// Fuses a Gelu on int8 data, and defines the operator that it becomes.
#include "core/fuse/fusions/parts/fusion_file.h"
#include "core/fuse/fusions/parts/quantized.h"
#include "core/model/operators/definitions.h"

#include <numbers>

namespace fuselens::fusions {
namespace {

/// The kernel computes the erf form. The tanh form will do if it rounds to the same code for every input.
Condition givesErfCodes(const Pattern& gelu, const Pattern& scaleX, const Pattern& scaleY) {
    return [=](const Site& site) -> MaybeObjection {
        if (!isTanhGelu(site.node(gelu)))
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
                      site.nodeName(gelu), count);
        return {};
    };
}

const BuiltIn<Operator> qOrderedGeluOperator([] {
    const auto definition = [](Formula& f) {
        const ValueId zero = f.constant(Tensor::of(ElementType::Int8, {}, {0}));
        const ValueId dequantized = f("DequantizeLinear", {f.required(0), f.required(1), zero});
        return f.giving({f("QuantizeLinear", {definitions::geluOf(f, dequantized), f.required(2), zero})});
    };
    return Operator{"com.microsoft.QOrderedGelu", shapes::likeInput, trait::lacksCpuKernel,     0,
                    {"X", "scale_X", "scale_Y"},  definition,        {{"order_X"}, {"order_Y"}}};
});

const BuiltIn<Fusion> qOrderedGeluFusion([] -> Fusion {
    const Quantized q;
    const Pattern gelu = geluOf(q.dequantized);
    const Pattern y = q.around(gelu);
    return {.name = "qordered-gelu",
            .phase = Phase::Extensions,
            .formula = "QuantizeLinear(Gelu(DequantizeLinear(x))) in int8",
            .becomes = "QOrderedGelu",
            .pattern = y,
            .hallmarks = {gelu, q.dequantized},
            .where = {q.isSymmetricInt8(gelu, y), givesErfCodes(gelu, q.scaleX, q.scaleY), isReadOnlyHere(gelu, true)},
            .replacement = [=](Rewrite& r) {
                const Operand result =
                    r.make("com.microsoft.QOrderedGelu", {q.x, q.scaleX, q.scaleY}, {{"order_X", 1}, {"order_Y", 1}});
                r.moveShapeReaders(gelu, result);
                return result;
            }};
});

} // namespace
} // namespace fuselens::fusions
