#include "core/fusions/catalogue.h"
#include "core/fusions/parts/norms.h"
#include "core/fusions/parts/quantized.h"

namespace fuselens::fusions {

Fusion qOrderedLayerNorm() {
    using namespace patterns;
    const Quantized q;
    const Pattern gamma = value("scale");
    const Pattern beta = value("shift");
    const Pattern norm = op("LayerNormalization", {q.real, gamma, optional(beta)});
    const Pattern y = q.around(norm);
    return {.name = "qordered-layer-norm",
            .formula = "QuantizeLinear(LayerNormalization(DequantizeLinear(x))) in int8",
            .becomes = "QOrderedLayerNormalization",
            .pattern = y,
            .hallmarks = {norm, q.real},
            .where = {q.isSymmetricInt8(norm, y), normalizesLastAxis(norm, q.x), givesNothingElse(norm),
                      spansLastAxisOf(gamma, q.x), spansLastAxisOf(beta, q.x), isReadOnlyHere(norm, true)},
            .replacement = [=](Rewrite& r) {
                const Operand result = r.make(ops::qOrderedLayerNorm, {q.x, q.scaleX, gamma, beta, q.scaleY},
                                              {{"axis", -1}, epsilonOf(r.node(norm)), {"order_X", 1}, {"order_Y", 1}});
                r.moveShapeReaders(norm, result);
                return result;
            }};
}

} // namespace fuselens::fusions
