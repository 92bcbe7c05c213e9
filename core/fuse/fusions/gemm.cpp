// Fuses a MatMul of two matrices and its bias into a Gemm.
#include "core/fuse/fusions/parts/fusion_file.h"

namespace fuselens::fusions {

const BuiltIn<Fusion> gemmFusion([] -> Fusion {
    const Pattern x = value("x");
    const Pattern weights = value("weights");
    const Pattern bias = constant("bias");
    const Pattern matMul = op("MatMul", {x, weights});
    const auto isRow = [=](const Site& site) -> MaybeObjection {
        const Dim& columns = site.shape(weights).back();
        if (site.shape(bias) == Shape{columns} || site.shape(bias) == Shape{1, columns})
            return {};
        return no(site[bias], "the bias {} is {}, and must have one element for each column", site.name(bias),
                  site.facts(bias).text());
    };
    const auto isNotQuantized = [=](const Site& site) -> MaybeObjection {
        const Node* source = site.model.producerOf(site[weights]);
        if (!source || !site.model.operatorOf(*source).has(trait::quantizes))
            return {};
        return no(site[weights], "the weights {} are quantised, and runtimes have more kernels for that in a MatMul",
                  site.name(weights));
    };
    return {.name = "gemm",
            .phase = Phase::Leftovers,
            .formula = "MatMul(x, weights) + bias, on matrices",
            .becomes = "Gemm",
            .pattern = bias + matMul,
            .given = {hasRank(x, 2), hasRank(weights, 2), isFloat(x)},
            .where = {isRow, isReadOnlyHere(matMul), isNotQuantized, isNeverEmpty(weights)},
            .replacement = [=](Rewrite& r) { return r.make("Gemm", {x, weights, bias}); }};
});

} // namespace fuselens::fusions
