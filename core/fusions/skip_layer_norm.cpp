#include "core/fusions/catalogue.h"
#include "core/fusions/parts/norms.h"

#include <algorithm>

namespace fuselens::fusions {
namespace {

using namespace patterns;

/// The kernel broadcasts only `skip`, and only over the batch.
Condition fitsAsSkip(const Pattern& skip, const Pattern& x) {
    return [=](const Site& site) -> Verdict {
        if (site.facts(x).rank() != 2 && site.facts(x).rank() != 3)
            return hasRank(x, 3)(site);
        const Shape& shape = site.shape(x);
        Shape own = site.facts(skip).shape.value_or(Shape());
        if (shape.size() == 3 && own.size() == 2)
            own.insert(own.begin(), 1);
        if (shape.size() == 3 && own.size() == 3 && own[0] == 1)
            own[0] = shape[0];
        return std::ranges::equal(own, shape, [](const Dim& a, const Dim& b) { return coincide(a, b); })
                   ? Verdict()
                   : sameShape(skip, x)(site);
    };
}

Condition isNoVector(const Pattern& addend) {
    return [=](const Site& site) {
        return site.facts(addend).rank().value_or(2) < 2
                   ? no(site[addend], "{} is a bias, not a residual", site.name(addend))
                   : Verdict();
    };
}

} // namespace

Fusion skipLayerNorm() {
    const Pattern x = value("x");
    const Pattern skip = value("skip");
    const Pattern bias = constant("bias");
    const Pattern gamma = value("scale");
    const Pattern beta = value("shift");
    const Pattern both = x + skip;
    const Pattern biasedX = x + bias;
    const Pattern biasedSkip = skip + bias;
    const Pattern total = oneOf({biasedX + skip, x + biasedSkip, both + bias, x + skip});
    const Pattern full = op("LayerNormalization", {total, gamma, optional(beta)});
    const Pattern norm =
        oneOf({full, op("SimplifiedLayerNormalization", {total, gamma}), op("RMSNormalization", {total, gamma})});
    return {
        .name = "skip-layer-norm",
        .formula = "LayerNormalization(x + skip + bias), or the same with an RMS norm",
        .becomes = "SkipLayerNormalization or SkipSimplifiedLayerNormalization",
        .pattern = norm,
        .given = {isNoVector(x), isNoVector(skip), hasRank(bias, 1)},
        .where = {normalizesLastAxis(norm, total), givesNothingElse(norm), sameTypeAsResult({x, gamma}),
                  fitsAsSkip(skip, x), isConstantVectorFor(gamma, x), isConstantVectorFor(beta, x),
                  spansLastAxisOf(bias, x), isReadOnlyHere(biasedX), isReadOnlyHere(biasedSkip), isReadOnlyHere(both)},
        .replacement = [=](Rewrite& r) {
            const Operand normed =
                r.has(full) ? r.make(ops::skipLayerNorm, {x, skip, gamma, beta, bias}, {epsilonOf(r.node(norm))})
                            : r.make(ops::skipSimplifiedLayerNorm, {x, skip, gamma, bias}, {epsilonOf(r.node(norm))});
            r.alsoGive(3, r[total]);
            return normed;
        }};
}

} // namespace fuselens::fusions
