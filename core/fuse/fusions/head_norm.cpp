// Moves a norm of each head to before the Transpose that brings the heads forward. The rotary embedding or attention
// after it can then absorb that Transpose.
#include "core/fuse/fusions/parts/fusion_file.h"

namespace fuselens::fusions {

const BuiltIn<Fusion> headNormFusion([] -> Fusion {
    const Integers headsFirst{0, 2, 1, 3};
    const Pattern split = opWith(trait::keepsOrder, {value("x")});
    const Pattern heads = with(op("Transpose", {split}), {attributeIs("perm", headsFirst)});
    const Pattern scale = value("scale");
    const Pattern bias = value("bias");
    const Pattern norm =
        oneOf({op("RMSNormalization", {heads, scale}), op("SimplifiedLayerNormalization", {heads, scale}),
               op("LayerNormalization", {heads, scale, optional(bias)})});
    const auto isOverEachHead = [=](const Site& site) -> MaybeObjection {
        const std::int64_t axis = site.node(norm).integer("axis", -1);
        return axis == -1 || axis == 3 ? MaybeObjection() : no(site.result, "the norm is over more than one head");
    };
    return {.name = "head-norm",
            .phase = Phase::Blocks,
            .formula = "a norm over each head, after the Transpose that brings the heads forward",
            .becomes = "that norm, before the Transpose",
            .isMinor = true,
            .pattern = norm,
            .where = {isOverEachHead, hasRank(scale, 1), ifMatched(bias, hasRank(bias, 1)), isReadOnlyHere(heads),
                      givesNothingElse(norm)},
            .replacement = [=](Rewrite& r) {
                Sketch moved = Sketch::of(r.node(norm));
                moved.inputs.front() = split;
                return r.transposed(r.makeNode(moved.node, moved.inputs), headsFirst);
            }};
});

} // namespace fuselens::fusions
