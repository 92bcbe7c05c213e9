#include "core/fuse/fusions/parts/ids.h"

#include "core/fuse/match/chain.h"

#include <algorithm>

namespace fuselens::patterns {
namespace {

bool isAtLeast(const Model& model, ValueId id, std::int64_t bound) {
    return id && model[id].facts.elements &&
           std::ranges::all_of(*model[id].facts.elements, [&](const Dim& element) { return element.isAtLeast(bound); });
}

} // namespace

Sign signOfIds(const Model& model, ValueId ids) {
    const auto copied = [&](const Node& node) {
        return node.is("Cast") || model.operatorOf(node).has(trait::movesElements) ? node.input(0) : ValueId();
    };
    for (const ValueId source : chainBehind(model, ids, 16, copied)) {
        const Facts& facts = model[source].facts;
        if (facts.constant && facts.constant->isReadable())
            return std::ranges::all_of(facts.constant->numbers(), [](double id) { return id >= 0; })
                       ? Sign::NeverNegative
                       : Sign::MayBeNegative;
        const Node* node = model.producerOf(source);
        if (!node)
            return model[source].graph == Model::mainGraph ? Sign::UpToCaller : Sign::MayBeNegative;
        if (facts.fill >= 0 ||
            (node->is("Range") && isAtLeast(model, node->input(0), 0) && isAtLeast(model, node->input(2), 1)))
            return Sign::NeverNegative;
    }
    return Sign::MayBeNegative;
}

Operand countedFromStart(Rewrite& r, const Operand& ids, const Dim& rows) {
    const auto number = [&](std::int64_t n) {
        return r.constant(Tensor::of(ElementType::Int32, {}, {static_cast<double>(n)}));
    };
    return r.make("Where", {r.make("Less", {ids, number(0)}), r.make("Add", {ids, number(rows.value().value())}), ids});
}

} // namespace fuselens::patterns
