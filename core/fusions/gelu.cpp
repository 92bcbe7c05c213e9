#include "core/fusions/catalogue.h"
#include "core/match/conditions.h"

#include <numbers>

namespace fuselens::fusions {

Fusion gelu() {
    using namespace patterns;
    using std::numbers::sqrt2;
    const Pattern x = value("x");
    const Pattern erf = op("Erf", {oneOf({x / about(sqrt2), x * about(1 / sqrt2)})});
    return {.name = "gelu",
            .formula = "x/2 · (1 + erf(x/√2))",
            .becomes = "Gelu",
            .pattern = oneOf({product({x, 0.5, erf + 1.0}), x / 2.0 * (erf + 1.0)}),
            .hallmarks = {erf},
            .where = {isFloat(x)},
            .replacement = [=](Rewrite& r) {
                return r.make(r.target == Target::Onnx || r.opset() >= ops::gelu.opset ? ops::gelu : ops::msGelu, {x});
            }};
}

} // namespace fuselens::fusions
