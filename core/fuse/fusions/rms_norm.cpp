// Fuses a written-out RMS norm over the last axes.
#include "core/fuse/fusions/parts/fusion_file.h"
#include "core/fuse/fusions/parts/norms.h"

namespace fuselens::fusions {

const BuiltIn<Fusion> rmsNormFusion([] -> Fusion {
    const Pattern x = value("x");
    const Pattern scale = value("scale");
    const Pattern epsilon = scalar("epsilon");
    const Pattern meanSquare = mean(square(x));
    const Pattern plusEpsilon = meanSquare + epsilon;
    const Pattern scaled = dividedByRoot(x, plusEpsilon, scale);
    return {.name = "rms-norm",
            .phase = Phase::Formulas,
            .formula = "x / √(mean(x²) + ε) · scale",
            .becomes = "SimplifiedLayerNormalization, or RMSNormalization for the target onnx",
            .pattern = oneOf({scaled, op("Cast", {scaled})}),
            .throughCasts = true,
            .hallmarks = {meanSquare, plusEpsilon},
            .where = {hasNormTypes(x, scale, value("bias")), reduceAlike(x, {meanSquare}),
                      reducesTrailingAxes(x, meanSquare), fitsNorm(scale, x, meanSquare),
                      hasOrImpliesScale(scale, x, meanSquare), normalizesSomething(scale, x, meanSquare)},
            .replacement = [=](Rewrite& r) {
                return r.make(r.target.onlyStandard ? "RMSNormalization" : "SimplifiedLayerNormalization",
                              {x, scaleOrOnes(r, scale, x, meanSquare)},
                              {{"axis", reducedAxes(r, x, meanSquare).front()},
                               {"epsilon", static_cast<float>(r.number(epsilon))}});
            }};
});

} // namespace fuselens::fusions
