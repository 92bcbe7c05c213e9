#include "core/fusions/catalogue.h"
#include "core/match/conditions.h"

namespace fuselens::fusions {

Fusion biasGelu() {
    using namespace patterns;
    const Pattern x = value("x");
    const Pattern bias = constant("bias");
    const Pattern biased = x + bias;
    const Pattern gelu = geluOf(biased);
    return {.name = "bias-gelu",
            .formula = "Gelu(x + bias)",
            .becomes = "BiasGelu, or FastGelu with a bias for the tanh form",
            .pattern = gelu,
            .given = {hasRank(bias, 1)},
            .where = {spansLastAxisOf(bias, x), isReadOnlyHere(biased)},
            .replacement = [=](Rewrite& r) {
                return r.make(isTanhGelu(r.node(gelu)) ? ops::fastGelu : ops::biasGelu, {x, bias});
            }};
}

} // namespace fuselens::fusions
