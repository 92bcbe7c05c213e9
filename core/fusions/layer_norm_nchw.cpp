#include "core/fusions/catalogue.h"
#include "core/fusions/parts/norms.h"

namespace fuselens::fusions {

Fusion layerNormNchw() {
    using namespace patterns;
    const Moments moments;
    const Pattern x = moments.x;
    const Pattern scale = value("scale");
    const Pattern bias = value("bias");
    return {.name = "layer-norm-nchw",
            .formula = "layer-norm over axis 1 of N×C×H×W",
            .becomes = "Transpose, LayerNormalization, Transpose",
            .pattern = standardized(moments, scale, bias),
            .throughCasts = true,
            .hallmarks = {moments.average, moments.variance},
            .given = {hasRank(x, 4), reduceAlike(x, {moments.average, moments.variance}),
                      reducesAxis(x, moments.average, 1)},
            .where = {hasNormTypes(x, scale, bias), isPerChannel(scale, x), isPerChannel(bias, x),
                      hasOrImpliesScale(scale, x, moments.average)},
            .replacement = [=](Rewrite& r) {
                const Operand channelsLast = r.make(ops::transpose, {x}, {{"perm", Integers{0, 2, 3, 1}}});
                const Operand gain = r.has(scale) ? flattened(r, scale) : scaleOrOnes(r, scale, x, moments.average);
                const Operand normed =
                    r.make(ops::layerNorm, {channelsLast, gain, flattened(r, bias)},
                           {{"axis", -1}, {"epsilon", static_cast<float>(r.number(moments.epsilon))}});
                return r.make(ops::transpose, {normed}, {{"perm", Integers{0, 3, 1, 2}}});
            }};
}

} // namespace fuselens::fusions
