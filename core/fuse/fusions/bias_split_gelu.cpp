// Fuses the gated activation (GEGLU) of diffusion models, and defines the operator that it becomes.
#include "core/fuse/fusions/parts/fusion_file.h"
#include "core/fuse/match/halves.h"
#include "core/model/operators/definitions.h"
#include "core/model/operators/rows.h"

namespace fuselens::fusions {

const BuiltIn<Operator> biasSplitGeluOperator([] {
    const auto halved = [](shapes::Call& call) {
        shapes::likeInput(call);
        if (call.out().shape)
            call.out().shape->at(2) = call.out().shape->at(2) / 2;
    };
    const auto definition = [](Formula& f) {
        const ValueId biased = f("Add", {f.required(0), f.required(1)});
        const std::int64_t half = f.size(f.in(1), 0) / 2;
        return f.giving(
            {f("Mul", {f.slice(biased, 2, 0, half), definitions::geluOf(f, f.slice(biased, 2, half, 2 * half))})});
    };
    return Operator{.name = "com.microsoft.BiasSplitGelu",
                    .shapeRule = halved,
                    .traits = trait::lacksCpuKernel,
                    .inputs = {"X", "bias"},
                    .definition = definition,
                    .rowInputs = rows::first<1>};
});

const BuiltIn<Fusion> biasSplitGeluFusion([] -> Fusion {
    const Pattern x = value("x");
    const Pattern bias = constant("bias");
    const Pattern biased = x + bias;
    const Pattern left = partOf(biased);
    const Pattern right = partOf(biased);
    const Pattern gate = geluOf(right);
    const Condition isErfForm = [=](const Site& site) {
        return isTanhGelu(site.node(gate))
                   ? no(site[gate], "{} is the tanh form, and the kernel computes the erf form", site.nodeName(gate))
                   : MaybeObjection();
    };
    return {.name = "bias-split-gelu",
            .phase = Phase::Extensions,
            .formula = "left · Gelu(right), for the halves of x + bias",
            .becomes = "BiasSplitGelu",
            .pattern = left * gate,
            .hallmarks = {gate, right, biased},
            .where = {hasRank(x, 3), spansLastAxisOf(bias, x), arePairsOf(biased, left, right, Pairing::Halves),
                      isErfForm, isReadOnlyHere(biased, true), isReadOnlyHere(gate)},
            .replacement = [=](Rewrite& r) {
                r.rebuildShapeReaders();
                return r.make("com.microsoft.BiasSplitGelu", {x, bias});
            }};
});

} // namespace fuselens::fusions
