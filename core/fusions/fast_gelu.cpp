#include "core/fusions/parts/fusion_file.h"

#include <cmath>
#include <numbers>

namespace fuselens::fusions {
namespace {

const BuiltIn<Fusion> fastGeluFusion([] -> Fusion {
    const Pattern x = value("x");
    const double root = std::sqrt(2 / std::numbers::pi);
    const auto timesSquare = [&](double factor) {
        return oneOf({about(factor) * op("Pow", {x, 2.0}), product({about(factor), x, x})});
    };
    const Pattern cubic =
        oneOf({about(0.044715) * op("Pow", {x, 3.0}), about(0.044715) * (x * square(x)), x * timesSquare(0.044715)});
    const Pattern tanh =
        op("Tanh", {oneOf({about(root) * (x + cubic), product({about(root), x, timesSquare(0.044715) + 1.0}),
                           x * (timesSquare(0.044715 * root) + about(root))})});
    const Pattern gate = tanh + 1.0;
    const Pattern whole = oneOf({product({x, 0.5, gate}), x / 2.0 * gate});
    return {.name = "fast-gelu",
            .turn = {Turn::Formulas, 2},
            .formula = "x/2 · (1 + tanh(√(2/π) · (x + 0.044715·x³)))",
            .becomes = "FastGelu, or Gelu in its tanh form for the target onnx",
            .pattern = oneOf({whole, op("Cast", {whole})}),
            .throughCasts = true,
            .hallmarks = {tanh, gate},
            .where = {isFloat(x), castsKeepPrecisionOf(x)},
            .replacement = [=](Rewrite& r) {
                const Operand input = r.cast(x, r.model[r.result].facts.type);
                return r.target.onlyStandard ? r.make("Gelu", {input}, {{"approximate", "tanh"}})
                                             : r.make("com.microsoft.FastGelu", {input});
            }};
});

} // namespace
} // namespace fuselens::fusions
