#include "core/fusions/catalogue.h"

#include <algorithm>

namespace fuselens {

const std::vector<const Fusion*>& catalogue() {
    using namespace fusions;
    // A fusion comes before those that it contains, and before those that build on its result.
    static const std::vector<Fusion> all{
        gelu(),    layerNorm(), layerNormNchw(), layerNormTf(), reshape(), qOrderedGelu(),
        biasAdd(), // last, since it takes Adds that other fusions may absorb
    };
    static const auto pointers =
        all | std::views::transform([](const Fusion& fusion) { return &fusion; }) | std::ranges::to<std::vector>();
    return pointers;
}

const Fusion* fusionNamed(std::string_view name) {
    const auto found = std::ranges::find(catalogue(), name, &Fusion::name);
    return found == catalogue().end() ? nullptr : *found;
}

} // namespace fuselens
