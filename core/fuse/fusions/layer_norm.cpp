// Fuses a written-out layer norm over the last axes.
#include "core/fuse/fusions/parts/fusion_file.h"
#include "core/fuse/fusions/parts/norms.h"

namespace fuselens::fusions {

const BuiltIn<Fusion> layerNormFusion([] -> Fusion {
    const Moments moments;
    const Pattern scale = value("scale");
    const Pattern bias = value("bias");
    return {.name = "layer-norm",
            .phase = Phase::Formulas,
            .formula = "d / √(mean(d²) + ε) · scale + bias, with d = x − mean(x)",
            .becomes = "LayerNormalization",
            .pattern = standardized(moments, scale, bias),
            .throughCasts = true,
            .hallmarks = {moments.average, moments.variance},
            .where = layerNormConditions(moments, scale, bias),
            .replacement = [=](Rewrite& r) { return emitLayerNorm(r, moments, scale, bias); }};
});

} // namespace fuselens::fusions
