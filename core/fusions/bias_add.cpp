#include "core/fusions/catalogue.h"
#include "core/match/conditions.h"

namespace fuselens::fusions {

Fusion biasAdd() {
    using namespace patterns;
    const Pattern x = value("x");
    const Pattern bias = constant("bias");
    const Pattern skip = value("skip");
    const Pattern biased = x + bias;
    return {.name = "bias-add",
            .formula = "(x + bias) + skip",
            .becomes = "BiasAdd",
            .pattern = biased + skip,
            .given = {hasRank(x, 3), hasRank(bias, 1), hasRank(skip, 3), isFloat(x)},
            .where = {spansLastAxisOf(bias, x), sameShape(skip, x), isReadOnlyHere(biased)},
            .replacement = [=](Rewrite& r) { return r.make(ops::biasAdd, {x, bias, skip}); }};
}

} // namespace fuselens::fusions
