#include "core/fusions/parts/fusion_file.h"

namespace fuselens::fusions {
namespace {

const BuiltIn<Operator> biasGeluOperator([] {
    return Operator{.name = "com.microsoft.BiasGelu", .shapeRule = shapes::likeInput, .inputs = {"X", "bias"}};
});

const BuiltIn<Fusion> biasGeluFusion([] -> Fusion {
    const Pattern x = value("x");
    const Pattern bias = constant("bias");
    const Pattern biased = x + bias;
    const Pattern gelu = geluOf(biased);
    return {.name = "bias-gelu",
            .turn = {Turn::Extensions, 4},
            .formula = "Gelu(x + bias)",
            .becomes = "BiasGelu, or FastGelu with a bias for the tanh form",
            .pattern = gelu,
            .given = {hasRank(bias, 1)},
            .where = {spansLastAxisOf(bias, x), isReadOnlyHere(biased)},
            .replacement = [=](Rewrite& r) {
                return r.make(isTanhGelu(r.node(gelu)) ? "com.microsoft.FastGelu" : "com.microsoft.BiasGelu",
                              {x, bias});
            }};
});

} // namespace
} // namespace fuselens::fusions
