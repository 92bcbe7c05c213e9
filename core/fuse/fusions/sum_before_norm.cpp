// Keeps ONNX Runtime from fusing a residual Add into the layer norm after it, where that fused operator is slow. A Sum
// computes the same as the Add, and the runtime leaves it alone.
#include "core/fuse/fusions/parts/fusion_file.h"

namespace fuselens::fusions {

const BuiltIn<Fusion> sumBeforeNormFusion([] -> Fusion {
    const Pattern x = value("x");
    const Pattern skip = value("skip");
    const Pattern total = x + skip;
    const Pattern norm = op("LayerNormalization", {total, value("scale"), optional(value("shift"))});
    // The runtime fuses just these sites.
    const auto isResidual = [=](const Site& site) {
        const auto areEqual = [](const Dim& a, const Dim& b) { return coincide(a, b); };
        return std::ranges::equal(site.shape(x), site.shape(skip), areEqual) ? MaybeObjection()
                                                                             : sameShape(skip, x)(site);
    };
    return {.name = "sum-before-norm",
            .phase = Phase::Tuning,
            .formula = "LayerNormalization(x + skip)",
            .becomes = "the same with a Sum, which the runtime does not fuse into the norm",
            .avoids = "com.microsoft.SkipLayerNormalization",
            .pattern = norm,
            .given = {hasType(x, {ElementType::Float32}), hasRank(x, 3), hasRank(skip, 3), isResidual,
                      isReadOnlyHere(total), givesNothingElse(norm)},
            .replacement = [=](Rewrite& r) {
                Sketch own = Sketch::of(r.node(norm));
                own.inputs.front() =
                    r.shapedLike(r.makeNode({.op = "Sum", .name = r.node(total).name, .opset = 8}, {x, skip}), total);
                return r.makeNode(own.node, own.inputs);
            }};
});

} // namespace fuselens::fusions
