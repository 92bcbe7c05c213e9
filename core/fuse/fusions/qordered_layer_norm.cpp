// Fuses a LayerNormalization on int8 data, and defines the operator that it becomes.
#include "core/fuse/fusions/parts/fusion_file.h"
#include "core/fuse/fusions/parts/norms.h"
#include "core/fuse/fusions/parts/quantized.h"
#include "core/model/operators/definitions.h"

namespace fuselens::fusions {

const BuiltIn<Operator> qOrderedLayerNormOperator([] {
    const auto definition = [](Formula& f) {
        const ValueId zero = f.constant(Tensor::of(ElementType::Int8, {}, {0}));
        const ValueId dequantized = f("DequantizeLinear", {f.required(0), f.required(1), zero});
        const ValueId normed =
            definitions::layerNormOf(f, dequantized, f.cast(f.required(2), ElementType::Float32),
                                     f.cast(f.in(3), ElementType::Float32), f.node.real("epsilon", 1e-5));
        return f.giving({f("QuantizeLinear", {normed, f.required(4), zero})});
    };
    return Operator{"com.microsoft.QOrderedLayerNormalization",
                    shapes::likeInput,
                    trait::lacksCpuKernel,
                    0,
                    {"X", "scale_X", "scale", "B", "scale_Y"},
                    definition,
                    {{"axis", -1}, {"epsilon"}, {"order_X", 1}, {"order_Y", 1}}};
});

const BuiltIn<Fusion> qOrderedLayerNormFusion([] -> Fusion {
    const Quantized q;
    const Pattern gamma = value("scale");
    const Pattern beta = value("shift");
    const Pattern norm = op("LayerNormalization", {q.dequantized, gamma, optional(beta)});
    const Pattern y = q.around(norm);
    return {.name = "qordered-layer-norm",
            .phase = Phase::Extensions,
            .formula = "QuantizeLinear(LayerNormalization(DequantizeLinear(x))) in int8",
            .becomes = "QOrderedLayerNormalization",
            .pattern = y,
            .hallmarks = {norm, q.dequantized},
            .where = {q.isSymmetricInt8(norm, y), normalizesLastAxis(norm, q.x), givesNothingElse(norm),
                      spansLastAxisOf(gamma, q.x), spansLastAxisOf(beta, q.x), isReadOnlyHere(norm, true)},
            .replacement = [=](Rewrite& r) {
                const Operand result =
                    r.make("com.microsoft.QOrderedLayerNormalization", {q.x, q.scaleX, gamma, beta, q.scaleY},
                           {{"axis", -1}, epsilonOf(r.node(norm)), {"order_X", 1}, {"order_Y", 1}});
                r.moveShapeReaders(norm, result);
                return result;
            }};
});

} // namespace fuselens::fusions
