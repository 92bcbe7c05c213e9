#include "core/fusions/parts/ids.h"

#include <algorithm>

namespace fuselens::patterns {
namespace {

constexpr Operator less{"Less", "", 9};

bool isAtLeast(const Model& model, ValueId id, std::int64_t bound) {
    return id && model[id].facts.elements &&
           std::ranges::all_of(*model[id].facts.elements, [&](const Dim& element) { return element.isAtLeast(bound); });
}

} // namespace

Sign signOfIds(const Model& model, ValueId ids) {
    constexpr std::array copying{"Cast",  "Expand",  "Gather", "Identity", "Reshape",
                                 "Slice", "Squeeze", "Tile",   "Unsqueeze"};
    for (int step = 0; ids && step < 16; ++step) {
        const Facts& facts = model[ids].facts;
        if (facts.constant && facts.constant->isReadable())
            return std::ranges::all_of(facts.constant->numbers(), [](double id) { return id >= 0; })
                       ? Sign::NeverNegative
                       : Sign::MayBeNegative;
        const Node* node = model.producerOf(ids);
        if (!node)
            return model[ids].graph == Model::mainGraph ? Sign::UpToCaller : Sign::MayBeNegative;
        if (facts.fill >= 0 ||
            (node->is("Range") && isAtLeast(model, node->input(0), 0) && isAtLeast(model, node->input(2), 1)))
            return Sign::NeverNegative;
        ids = node->domain.empty() && std::ranges::contains(copying, node->op) ? node->input(0) : ValueId();
    }
    return Sign::MayBeNegative;
}

Operand countedFromStart(Rewrite& r, const Operand& ids, const Dim& rows) {
    const auto number = [&](std::int64_t n) {
        return r.constant(Tensor::of(ElementType::Int32, {}, {static_cast<double>(n)}));
    };
    return r.make(ops::where,
                  {r.make(less, {ids, number(0)}), r.make(ops::add, {ids, number(rows.value().value())}), ids});
}

} // namespace fuselens::patterns
