// Moves the residual Add around a small gate, such as that of squeeze-and-excitation, onto the gate itself.
#include "core/fuse/fusions/parts/fusion_file.h"

namespace fuselens::fusions {

const BuiltIn<Fusion> residualGateFusion([] -> Fusion {
    const Pattern x = computed("x");
    const Pattern gate = computed("gate");
    const Pattern gated = x * gate;
    const auto isSmallGate = [=](const Site& site) -> MaybeObjection {
        const auto elements = [&](const Pattern& value) { return product(site.shape(value)).magnitudeAt(64); };
        if (site.facts(x).shape && site.facts(gate).shape && 16 * elements(gate) <= elements(x))
            return {};
        return no(site[gate], "{} must be much smaller than {}", site.name(gate), site.name(x));
    };
    return {.name = "residual-gate",
            .phase = Phase::Leftovers,
            .formula = "x + x · gate, with a gate that is much smaller than x",
            .becomes = "x · (1 + gate)",
            .pattern = x + gated,
            .given = {isSmallGate},
            .where = {isFloat(x), isReadOnlyHere(gated)},
            .replacement = [=](Rewrite& r) {
                const Operand one = r.constant(Tensor::of(r.facts(x).type, {}, {1}));
                return r.make("Mul", {x, r.make("Add", {gate, one})});
            }};
});

} // namespace fuselens::fusions
