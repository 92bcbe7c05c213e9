#include "core/fusions/catalogue.h"
#include "core/fusions/parts/halves.h"

namespace fuselens::fusions {

Fusion biasSplitGelu() {
    using namespace patterns;
    const Pattern x = value("x");
    const Pattern bias = constant("bias");
    const Pattern biased = x + bias;
    const Pattern left = partOf(biased);
    const Pattern right = partOf(biased);
    const Pattern gate = geluOf(right);
    const Condition isErfForm = [=](const Site& site) {
        return isTanhGelu(site.node(gate)) ? no(site[gate], "{} is the tanh form, and the kernel computes the erf form",
                                                site.name(site.nodeId(gate)))
                                           : Verdict();
    };
    return {.name = "bias-split-gelu",
            .formula = "left · Gelu(right), for the halves of x + bias",
            .becomes = "BiasSplitGelu",
            .pattern = left * gate,
            .hallmarks = {gate, right, biased},
            .where = {hasRank(x, 3), spansLastAxisOf(bias, x), areHalvesOf(biased, left, right), isErfForm,
                      isReadOnlyHere(biased, true), isReadOnlyHere(gate)},
            .replacement = [=](Rewrite& r) {
                r.rebuildShapeReaders();
                return r.make(ops::biasSplitGelu, {x, bias});
            }};
}

} // namespace fuselens::fusions
