#include "core/fusions/catalogue.h"
#include "core/match/conditions.h"

namespace fuselens::fusions {

Fusion quickGelu() {
    using namespace patterns;
    const Pattern x = value("x");
    const Pattern alpha = scalar("alpha");
    const Pattern gate = op("Sigmoid", {oneOf({x, x * alpha})});
    return {.name = "quick-gelu",
            .formula = "x · sigmoid(α·x), which is SiLU for α = 1",
            .becomes = "QuickGelu",
            .pattern = x * gate,
            .where = {isFloat(x), isReadOnlyHere(gate)},
            .replacement = [=](Rewrite& r) {
                return r.make(ops::quickGelu, {x}, {{"alpha", static_cast<float>(r.has(alpha) ? r.number(alpha) : 1)}});
            }};
}

} // namespace fuselens::fusions
