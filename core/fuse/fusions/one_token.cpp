// Picks one token before the layers that treat each token alone. core/fuse/match/token_pick.cpp explains how.
#include "core/fuse/fusions/parts/fusion_file.h"
#include "core/fuse/match/token_pick.h"

namespace fuselens::fusions {

const BuiltIn<Fusion> oneTokenFusion([] -> Fusion {
    const Pattern x = value("x");
    const auto pays = [](const Site& site, ValueId id) {
        return canPickTokenEarlier(site.model, site.model[id].producer);
    };
    return {.name = "one-token",
            .phase = Phase::Leftovers,
            .formula = "a Gather or Slice of one token, after layers that treat each token alone",
            .becomes = "those layers, on that token only",
            .pattern = suchThat(oneOf({op("Gather", {x, value("index")}), openOp("Slice", {x})}), pays),
            .replacement = pickTokenEarlier};
});

} // namespace fuselens::fusions
