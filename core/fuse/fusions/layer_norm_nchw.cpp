// Fuses a written-out layer norm over the channels of an image, by moving those to the last axis and back.
#include "core/fuse/fusions/parts/fusion_file.h"
#include "core/fuse/fusions/parts/norms.h"

namespace fuselens::fusions {

const BuiltIn<Fusion> layerNormNchwFusion([] -> Fusion {
    const Moments moments;
    const Pattern x = moments.x;
    const Pattern scale = value("scale");
    const Pattern bias = value("bias");
    return {.name = "layer-norm-nchw",
            .phase = Phase::Formulas,
            .formula = "layer-norm over axis 1 of N×C×H×W",
            .becomes = "Transpose, LayerNormalization, Transpose",
            .pattern = standardized(moments, scale, bias),
            .throughCasts = true,
            .hallmarks = {moments.average, moments.variance},
            .given = {hasRank(x, 4), reduceAlike(x, {moments.average, moments.variance, moments.meanOfSquares}),
                      reducesAxis(x, moments.average, 1)},
            .where = {hasNormTypes(x, scale, bias), isPerChannel(scale, x), isPerChannel(bias, x),
                      hasOrImpliesScale(scale, x, moments.average)},
            .replacement = [=](Rewrite& r) {
                const Operand channelsLast = r.transposed(x, {0, 2, 3, 1});
                const Operand gain = r.has(scale) ? flattened(r, scale) : scaleOrOnes(r, scale, x, moments.average);
                const Operand normed =
                    r.make("LayerNormalization", {channelsLast, gain, flattened(r, bias)},
                           {{"axis", -1}, {"epsilon", static_cast<float>(r.number(moments.epsilon))}});
                return r.transposed(normed, {0, 3, 1, 2});
            }};
});

} // namespace fuselens::fusions
