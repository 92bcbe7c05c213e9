#include "core/fusions/parts/fusion_file.h"
#include "core/fusions/parts/norms.h"
#include "core/fusions/parts/quantized.h"

namespace fuselens::fusions {
namespace {

const BuiltIn<Operator> qOrderedLayerNormOperator([] {
    const auto definition = [](const Model& /*model*/, const Node& node) {
        return formatted(R"((x, scale_x, gamma, beta, scale_y) => (y) {{
            zero = Constant <value = int8 {{0}}> ()
            real = DequantizeLinear(x, scale_x, zero)
            normed = LayerNormalization <axis = -1, epsilon = {:e}> (real, gamma{})
            y = QuantizeLinear(normed, scale_y, zero) }})",
                         node.real("epsilon", 1e-5), node.input(3) ? ", beta" : "");
    };
    return Operator{
        .name = "com.microsoft.QOrderedLayerNormalization", .shapeRule = shapes::likeInput, .definition = definition};
});

const BuiltIn<Fusion> qOrderedLayerNormFusion([] -> Fusion {
    const Quantized q;
    const Pattern gamma = value("scale");
    const Pattern beta = value("shift");
    const Pattern norm = op("LayerNormalization", {q.real, gamma, optional(beta)});
    const Pattern y = q.around(norm);
    return {.name = "qordered-layer-norm",
            .turn = {Turn::Extensions, 2},
            .formula = "QuantizeLinear(LayerNormalization(DequantizeLinear(x))) in int8",
            .becomes = "QOrderedLayerNormalization",
            .pattern = y,
            .hallmarks = {norm, q.real},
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

} // namespace
} // namespace fuselens::fusions
