#include "core/fuse/fusions/parts/fusion_file.h"
#include "core/fuse/match/relayout.h"

namespace fuselens::fusions {
namespace {

const BuiltIn<Fusion> transposesFusion([] -> Fusion {
    const auto region = [](const Site& site) { return Relayout::around(site.model, site.model[site.result].producer); };
    return {.name = "transposes",
            .phase = Phase::Leftovers,
            .formula = "Transposes around nodes that can work with their axes in any order",
            .becomes = "those nodes, with fewer Transposes",
            .pattern = suchThat(op("Transpose", {value("x")}),
                                [=](const Site& site, ValueId) { return region(site).has_value(); }),
            .replacement = [=](Rewrite& r) {
                region(r)->apply(r);
                return Operand();
            }};
});

} // namespace
} // namespace fuselens::fusions
