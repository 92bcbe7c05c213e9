// Fuses a rotary embedding of whole heads, or of the first part of each head.
#include "core/fuse/fusions/parts/fusion_file.h"
#include "core/fuse/fusions/parts/rotation.h"

namespace fuselens::fusions {

const BuiltIn<Fusion> rotaryEmbeddingFusion([] -> Fusion {
    const Rotation rotation;
    const Pattern rotated = oneOf({rotation.wide, rotation.narrow});
    const Pattern whole = value("whole");
    const Pattern rest = partOf(whole);
    const Pattern partly = suchThat(op("Concat", {rotated, rest}), [=](const Site& site, ValueId) {
        return isFrontOf(site, site[rotation.x], site[whole], site[rest]);
    });
    return {.name = "rotary-embedding",
            .phase = Phase::Blocks,
            .formula = "(a·cos − b·sin, b·cos + a·sin), for the pairs (a, b) in each head of x",
            .becomes = "RotaryEmbedding",
            .pattern = oneOf({rotated, partly}),
            .hallmarks = {rotation.swapped, rotation.negated, rotation.first},
            .where = rotation.conditions(),
            .replacement = [=](Rewrite& r) { return rotation.make(r, r.has(partly) ? whole : rotation.x); }};
});

} // namespace fuselens::fusions
