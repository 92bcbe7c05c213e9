#include "core/shrink/forms/form.h"

#include <algorithm>

namespace fuselens {

const std::vector<Form>& Form::all() {
    static const std::vector<Form> sorted = [] {
        std::vector<Form> forms = BuiltIn<Form>::all();
        std::ranges::sort(forms, {}, [](const Form& form) { return std::pair(form.tier, form.rank); });
        return forms;
    }();
    return sorted;
}

const Form& Form::named(std::string_view name) {
    const auto found = std::ranges::find(all(), name, &Form::name);
    if (found == all().end())
        throw Error("there is no form {}; there are {}", quote(name), joined(all(), ", ", &Form::name));
    return *found;
}

std::int64_t Form::bytesOf(const Layer& layer, bool hasHalfScales) const {
    constexpr std::int64_t bytesOfNodes = 200;
    const Grid own = gridFor(layer);
    if (own.bits == 16)
        return 2 * layer.stored->count() + bytesOfNodes;
    const int scaleBits = hasHalfScales && own.block > 0 ? 16 : 32;
    const std::int64_t bitsOfBlock =
        own.blockIn(layer.width) * own.bits + scaleBits + (own.hasZeroPoints ? own.bits : 0);
    return layer.rows() * ((own.blocksIn(layer.width) * bitsOfBlock + 7) / 8) + bytesOfNodes;
}

bool hasOnlyProductsAndLookUps(const Model& model, const Layer& layer) {
    return layer.hasOnly({Layer::Role::Product, Layer::Role::Table}) &&
           std::ranges::all_of(layer.nodes(Layer::Role::Table),
                               [&](NodeId id) { return model[model[id].input(1)].facts.shape.has_value(); });
}

} // namespace fuselens
