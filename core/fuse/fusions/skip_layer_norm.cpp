// Fuses a residual Add, with or without a bias, into the norm after it.
#include "core/fuse/fusions/parts/fusion_file.h"
#include "core/fuse/fusions/parts/norms.h"

namespace fuselens::fusions {
namespace {

/// The kernel broadcasts only `skip`, and only over the batch.
Condition fitsAsSkip(const Pattern& skip, const Pattern& x) {
    return [=](const Site& site) -> MaybeObjection {
        if (site.facts(x).rank() != 2 && site.facts(x).rank() != 3)
            return hasRank(x, 3)(site);
        const Shape& shape = site.shape(x);
        Shape own = site.facts(skip).shape.value_or(Shape());
        if (shape.size() == 3 && own.size() == 2)
            own.insert(own.begin(), 1);
        if (shape.size() == 3 && own.size() == 3 && own[0] == 1)
            own[0] = shape[0];
        return std::ranges::equal(own, shape, [](const Dim& a, const Dim& b) { return coincide(a, b); })
                   ? MaybeObjection()
                   : sameShape(skip, x)(site);
    };
}

Condition isNoVector(const Pattern& addend) {
    return [=](const Site& site) {
        return site.facts(addend).rank().value_or(2) < 2
                   ? no(site[addend], "{} is a bias, not a residual", site.name(addend))
                   : MaybeObjection();
    };
}

/// Lets the new node give the sum too, if others read it. They may do so before or after a Cast that changes nothing.
void replaceSumIfRead(Rewrite& r, ValueId sum) {
    bool isRead = isReadOnlyHere(r, sum, false).has_value();
    while (r.model.isPassThrough(*r.model.producerOf(sum))) {
        sum = r.model.producerOf(sum)->input(0);
        isRead |= isReadOnlyHere(r, sum, false).has_value();
    }
    if (isRead)
        r.replaceWithOutput(3, sum);
}

const BuiltIn<Fusion> skipLayerNormFusion([] -> Fusion {
    const Pattern x = value("x");
    const Pattern skip = value("skip");
    const Pattern bias = constant("bias");
    const Pattern gamma = value("scale");
    const Pattern beta = value("shift");
    const Pattern both = x + skip;
    const Pattern biasedX = x + bias;
    const Pattern biasedSkip = skip + bias;
    const Pattern total = oneOf({addOrSum(biasedX, skip), addOrSum(x, biasedSkip), both + bias, addOrSum(x, skip)});
    const AttributePattern epsilon = attribute("epsilon", 1e-5F);
    const Pattern full = with(op("LayerNormalization", {total, gamma, optional(beta)}), {epsilon});
    const Pattern norm = oneOf({full, with(op("SimplifiedLayerNormalization", {total, gamma}), {epsilon}),
                                with(op("RMSNormalization", {total, gamma}), {epsilon})});
    return {.name = "skip-layer-norm",
            .phase = Phase::Extensions,
            .formula = "LayerNormalization(x + skip + bias), or the same with an RMS norm",
            .becomes = "SkipLayerNormalization or SkipSimplifiedLayerNormalization",
            .pattern = norm,
            .given = {isNoVector(x), isNoVector(skip), hasRank(bias, 1)},
            .where = {normalizesLastAxis(norm, total), givesNothingElse(norm), sameTypeAsResult({x, gamma}),
                      fitsAsSkip(skip, x), isConstantVectorFor(gamma, x), isConstantVectorFor(beta, x),
                      spansLastAxisOf(bias, x), isReadOnlyHere(biasedX), isReadOnlyHere(biasedSkip),
                      isReadOnlyHere(both)},
            .replacement = [=](Rewrite& r) {
                const Operand normed = r.has(full) ? r.make("com.microsoft.SkipLayerNormalization",
                                                            {x, skip, gamma, beta, bias}, {*r.attribute(epsilon)})
                                                   : r.make("com.microsoft.SkipSimplifiedLayerNormalization",
                                                            {x, skip, gamma, bias}, {*r.attribute(epsilon)});
                replaceSumIfRead(r, r.node(norm).input(0));
                return normed;
            }};
});

} // namespace
} // namespace fuselens::fusions
