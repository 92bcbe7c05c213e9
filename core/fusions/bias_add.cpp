#include "core/fusions/parts/fusion_file.h"

namespace fuselens::fusions {
namespace {

const BuiltIn<Operator> biasAddOperator([] {
    return Operator{.name = "com.microsoft.BiasAdd",
                    .shapeRule = shapes::likeInput,
                    .inputs = {"X", "bias", "skip"},
                    .definition = [](const Model& /*model*/, const Node& /*node*/) {
                        return "(x, bias, skip) => (y) { biased = Add(x, bias) y = Add(biased, skip) }";
                    }};
});

const BuiltIn<Fusion> biasAddFusion([] -> Fusion {
    const Pattern x = value("x");
    const Pattern bias = constant("bias");
    const Pattern skip = value("skip");
    const Pattern biased = x + bias;
    return {.name = "bias-add",
            .turn = {Turn::Leftovers},
            .formula = "(x + bias) + skip",
            .becomes = "BiasAdd",
            .pattern = biased + skip,
            .given = {hasRank(x, 3), hasRank(bias, 1), hasRank(skip, 3), isFloat(x)},
            .where = {spansLastAxisOf(bias, x), sameShape(skip, x), isReadOnlyHere(biased)},
            .replacement = [=](Rewrite& r) { return r.make("com.microsoft.BiasAdd", {x, bias, skip}); }};
});

} // namespace
} // namespace fuselens::fusions
