// Removes Transposes by changing the layout of the nodes between them. core/fuse/match/relayout.cpp explains how.
#include "core/fuse/fusions/parts/fusion_file.h"
#include "core/fuse/match/relayout.h"

namespace fuselens::fusions {

const BuiltIn<Fusion> transposesFusion([] -> Fusion {
    const auto pays = [](const Site& site, ValueId id) {
        return canRemoveTransposesAround(site.model, site.model[id].producer);
    };
    return {.name = "transposes",
            .phase = Phase::Leftovers,
            .formula = "Transposes around nodes that can work with their axes in any order",
            .becomes = "those nodes, with fewer Transposes",
            .pattern = suchThat(op("Transpose", {value("x")}), pays),
            .replacement = [](Rewrite& r) {
                removeTransposesAround(r);
                return Operand();
            }};
});

} // namespace fuselens::fusions
