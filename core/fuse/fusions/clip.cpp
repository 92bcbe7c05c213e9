// Fuses a Max and a Min with constant bounds into a Clip. In float16, ONNX Runtime's Clip is slower than the two.
#include "core/fuse/fusions/parts/fusion_file.h"

namespace fuselens::fusions {

const BuiltIn<Fusion> clipFusion([] -> Fusion {
    const Pattern x = value("x");
    const Pattern low = scalar("lower bound");
    const Pattern high = scalar("upper bound");
    const Pattern raised = op("Max", {x, low});
    const Pattern lowered = op("Min", {x, high});
    const auto areInOrder = [=](const Site& site) {
        return site.number(low) <= site.number(high)
                   ? MaybeObjection()
                   : no(site[low], "{} must be no greater than {}", site.name(low), site.name(high));
    };
    return {.name = "clip",
            .phase = Phase::Leftovers,
            .formula = "Min(Max(x, low), high), or Max(Min(x, high), low)",
            .becomes = "Clip",
            .pattern = oneOf({op("Min", {raised, high}), op("Max", {lowered, low})}),
            .given = {hasType(x, {ElementType::Float32})},
            .where = {areInOrder, isReadOnlyHere(raised), isReadOnlyHere(lowered)},
            .replacement = [=](Rewrite& r) {
                if (r.opset() < 11)
                    return r.make(
                        "Clip", {x},
                        {{"min", static_cast<float>(r.number(low))}, {"max", static_cast<float>(r.number(high))}});
                const auto withoutAxes = [&](const Pattern& bound) {
                    return r.constant(Tensor::of(r.facts(x).type, {}, {r.number(bound)}));
                };
                return r.make("Clip", {x, withoutAxes(low), withoutAxes(high)});
            }};
});

} // namespace fuselens::fusions
