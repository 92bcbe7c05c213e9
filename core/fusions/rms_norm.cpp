#include "core/fusions/catalogue.h"
#include "core/fusions/parts/norms.h"

namespace fuselens::fusions {

Fusion rmsNorm() {
    using namespace patterns;
    const Pattern x = value("x");
    const Pattern scale = value("scale");
    const Pattern epsilon = scalar("epsilon");
    const Pattern meanSquare = mean(square(x));
    const Pattern padded = meanSquare + epsilon;
    const Pattern scaled = dividedByRoot(x, padded, scale);
    return {.name = "rms-norm",
            .formula = "x / √(mean(x²) + ε) · scale",
            .becomes = "SimplifiedLayerNormalization, or RMSNormalization for the target onnx",
            .pattern = oneOf({scaled, op("Cast", {scaled})}),
            .throughCasts = true,
            .hallmarks = {meanSquare, padded},
            .where = {hasNormTypes(x, scale, value("bias")), reduceAlike(x, {meanSquare}),
                      reducesTrailingAxes(x, meanSquare), fitsNorm(scale, x, meanSquare),
                      hasOrImpliesScale(scale, x, meanSquare), normalizesSomething(scale, x, meanSquare)},
            .replacement = [=](Rewrite& r) {
                return r.make(r.target == Target::Onnx ? ops::rmsNorm : ops::simplifiedLayerNorm,
                              {x, scaleOrOnes(r, scale, x, meanSquare)},
                              {{"axis", reducedAxes(r, x, meanSquare).front()},
                               {"epsilon", static_cast<float>(r.number(epsilon))}});
            }};
}

} // namespace fuselens::fusions
