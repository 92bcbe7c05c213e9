#include "core/fusions/parts/fusion_file.h"

namespace fuselens::fusions {
namespace {

const BuiltIn<Operator> quickGeluOperator([] { return Operator{"com.microsoft.QuickGelu", shapes::likeInput}; });

const BuiltIn<Fusion> quickGeluFusion([] -> Fusion {
    const Pattern x = value("x");
    const Pattern alpha = scalar("alpha");
    const Pattern gate = op("Sigmoid", {oneOf({x, x * alpha})});
    return {.name = "quick-gelu",
            .turn = {Turn::Formulas, 8},
            .formula = "x · sigmoid(α·x), which is SiLU for α = 1",
            .becomes = "QuickGelu",
            .pattern = x * gate,
            .where = {isFloat(x), isReadOnlyHere(gate)},
            .replacement = [=](Rewrite& r) {
                return r.make("com.microsoft.QuickGelu", {x},
                              {{"alpha", static_cast<float>(r.has(alpha) ? r.number(alpha) : 1)}});
            }};
});

} // namespace
} // namespace fuselens::fusions
