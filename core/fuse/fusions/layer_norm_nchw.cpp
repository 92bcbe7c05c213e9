// Fuses a written-out layer norm over the channels of an image or a signal, by moving those to the last axis and back.
#include "core/fuse/fusions/parts/fusion_file.h"
#include "core/fuse/fusions/parts/norms.h"

namespace fuselens::fusions {

const BuiltIn<Fusion> layerNormNchwFusion([] -> Fusion {
    const Moments moments;
    const Pattern x = moments.x;
    const Pattern scale = value("scale");
    const Pattern bias = value("bias");
    const auto isImageOrSignal = [=](const Site& site) {
        return site.facts(x).rank() == 3 ? MaybeObjection() : hasRank(x, 4)(site);
    };
    return {.name = "layer-norm-nchw",
            .phase = Phase::Formulas,
            .formula = "layer-norm over axis 1 of N×C×H×W or N×C×L",
            .becomes = "Transpose, LayerNormalization, Transpose",
            .pattern = standardized(moments, scale, bias),
            .throughCasts = true,
            .hallmarks = {moments.average, moments.variance},
            .given = {isImageOrSignal, reduceAlike(moments), reducesAxis(x, moments.average, 1)},
            .where = {hasNormTypes(x, scale, bias), isPerChannel(scale, x), isPerChannel(bias, x),
                      hasOrImpliesScale(scale, x, moments.average)},
            .replacement = [=](Rewrite& r) {
                const Shape& shape = r.shape(x);
                // On a tiny tensor, the number of nodes matters more than the Transposes do.
                if (shape[1].value().value_or(32) < 32 &&
                    product(Shape(shape.begin() + 2, shape.end())).magnitudeAt(1024) >= 1024)
                    r.form = "norm_over_few_channels";
                const Integers order = r.facts(x).rank() == 4 ? Integers{0, 2, 3, 1} : Integers{0, 2, 1};
                const Operand channelsLast = r.transposed(x, order);
                const Operand gain = r.has(scale) ? flattened(r, scale) : scaleOrOnes(r, scale, x, moments.average);
                const Operand normed =
                    r.make("LayerNormalization", {channelsLast, gain, flattened(r, bias)},
                           {{"axis", -1}, {"epsilon", static_cast<float>(r.number(moments.epsilon))}});
                return r.transposed(normed, inverseOf(order));
            }};
});

} // namespace fuselens::fusions
