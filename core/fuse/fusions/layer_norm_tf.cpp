// Fuses a layer norm as TensorFlow writes it, with the mean and variance folded into one gain and one shift.
#include "core/fuse/fusions/parts/fusion_file.h"
#include "core/fuse/fusions/parts/norms.h"

namespace fuselens::fusions {

const BuiltIn<Fusion> layerNormTfFusion([] -> Fusion {
    const Moments moments;
    const Pattern scale = value("scale");
    const Pattern bias = value("bias");
    const Pattern inverse = inverseRoot(moments.plusEpsilon);
    const Pattern gain = oneOf({inverse * scale, scale / sqrt(moments.plusEpsilon), inverse});
    const Pattern whole = moments.x * gain + (bias - moments.centre * gain);
    return {.name = "layer-norm-tf",
            .phase = Phase::Formulas,
            .formula = "x·g + (bias − m·g), with m = mean(x) and g = scale / √(mean((x − m)²) + ε)",
            .becomes = "LayerNormalization",
            .pattern = oneOf({whole, op("Cast", {whole})}),
            .throughCasts = true,
            .hallmarks = {moments.average, moments.variance},
            .where = layerNormConditions(moments, scale, bias),
            .replacement = [=](Rewrite& r) { return emitLayerNorm(r, moments, scale, bias); }};
});

} // namespace fuselens::fusions
