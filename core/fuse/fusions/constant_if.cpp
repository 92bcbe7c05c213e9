// Inlines the branch that an If always takes.
#include "core/fuse/fusions/parts/fusion_file.h"
#include "core/model/transaction/patch.h"

namespace fuselens::fusions {

const BuiltIn<Fusion> constantIfFusion([] -> Fusion {
    const auto isDecided = [](const Site& site, ValueId id) {
        const Node& node = *site.model.producerOf(id);
        const ValueId first = *std::ranges::find_if(node.outputs, &ValueId::operator bool);
        return id == first && liveBranchOf(site.model, node);
    };
    return {.name = "constant-if",
            .phase = Phase::Tidying,
            .formula = "an If whose condition follows from constants and known sizes",
            .becomes = "the nodes of the branch that it takes",
            .isMinor = true,
            .pattern = suchThat(openOp("If", {}), isDecided),
            .replacement = [](Rewrite& r) { return r.inlined(liveBranchOf(r.model, *r.model.producerOf(r.result))); }};
});

} // namespace fuselens::fusions
