#include "core/shrink/forms/narrowing.h"

#include "core/model/graph/order.h"

#include <algorithm>

namespace fuselens {

Precision precisionNamed(std::string_view name) {
    const auto* const found = std::ranges::find(precisionNames, name);
    if (found == precisionNames.end())
        throw Error("a model shrinks to {}, and not to {}", joined(precisionNames, ", "), quote(name));
    return static_cast<Precision>(found - precisionNames.begin());
}

std::vector<NodeId> Narrowing::candidatesIn(const Model& model) const {
    if (precision == Precision::Float16)
        return float16Candidates(model);
    std::vector<NodeId> nodes = Order(model).nodesOf(Model::mainGraph);
    std::erase_if(nodes, [&](NodeId id) { return !hasIntegerForm(model, model[id], *this); });
    return nodes;
}

void Narrowing::apply(Transaction& transaction, const std::vector<NodeId>& nodes) const {
    if (precision != Precision::Float16)
        makeIntegers(transaction, nodes, *this);
    else if (switches.empty())
        makeFloat16(transaction, nodes);
    else
        roundLikeFloat16(transaction, nodes, *this);
    transaction.outdateDeclarations();
    transaction.inferAnew();
    transaction.settle();
}

} // namespace fuselens
