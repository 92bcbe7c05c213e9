#include "core/fusions/catalogue.h"

#include <algorithm>

namespace fuselens {

const std::vector<const Fusion*>& catalogue() {
    using namespace fusions;
    // A fusion comes before those that it contains, and before those that build on its result.
    static const std::vector<Fusion> all{
        // Formulas come first, while each of their steps is still there.
        gelu(), fastGelu(), layerNorm(), layerNormNchw(), layerNormTf(), rmsNorm(), groupNorm(), quickGelu(),
        // Tidying clears the way for larger blocks.
        constantIf(), reshape(), constantFold(), cleanup(), convBatchNorm(), rotaryEmbedding(), attention(),
        // These extend fused operators.
        qOrderedGelu(), qOrderedLayerNorm(), biasSplitGelu(), biasGelu(), embedLayerNorm(), skipLayerNorm(),
        // This takes Adds that the others may absorb.
        biasAdd()};
    static const auto pointers =
        all | std::views::transform([](const Fusion& fusion) { return &fusion; }) | std::ranges::to<std::vector>();
    return pointers;
}

std::vector<const Fusion*> withoutAssumptions(std::vector<const Fusion*> fusions) {
    std::erase_if(fusions, [](const Fusion* fusion) { return !fusion->assumes.empty(); });
    return fusions;
}

const Fusion* fusionNamed(std::string_view name) {
    const auto found = std::ranges::find(catalogue(), name, &Fusion::name);
    return found == catalogue().end() ? nullptr : *found;
}

std::string caveatOf(const Fusion& fusion) {
    return fusion.assumes.empty() ? "" : "It runs only when chosen, since it assumes that " + fusion.assumes + ".";
}

} // namespace fuselens
