#include "core/fusions/parts/fusion_file.h"

#include <numbers>

namespace fuselens::fusions {
namespace {

const BuiltIn<Fusion> geluFusion([] -> Fusion {
    using std::numbers::sqrt2;
    const Pattern x = value("x");
    const Pattern erf = op("Erf", {oneOf({x / about(sqrt2), x * about(1 / sqrt2)})});
    return {.name = "gelu",
            .turn = {Turn::Formulas, 1},
            .formula = "x/2 · (1 + erf(x/√2))",
            .becomes = "Gelu",
            .pattern = oneOf({product({x, 0.5, erf + 1.0}), x / 2.0 * (erf + 1.0)}),
            .hallmarks = {erf},
            .where = {isFloat(x)},
            .replacement = [=](Rewrite& r) {
                return r.make(r.target.onlyStandard || r.opset() >= r.model.operators()->named("Gelu").opset
                                  ? "Gelu"
                                  : "com.microsoft.Gelu",
                              {x});
            }};
});

} // namespace
} // namespace fuselens::fusions
