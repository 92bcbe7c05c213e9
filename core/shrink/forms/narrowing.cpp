#include "core/shrink/forms/narrowing.h"

#include "core/edits/claim.h"
#include "core/edits/typed.h"
#include "core/model/graph/order.h"

#include <algorithm>
#include <set>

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

Claim edits::apply(Model& model, const Shrink& edit) {
    Narrowing how{precisionNamed(edit.to)};
    for (const auto& [name, text] : edit.ranges) {
        const TensorPtr range = numbersIn(text, ElementType::Float64);
        if (!range || range->count() != 2)
            throw Error("the range of {} is two numbers, and not {}", quote(name), quote(text));
        for (const ValueId id : model.valuesNamed(name))
            how.ranges[id] = {range->numbers()[0], range->numbers()[1]};
    }
    std::vector<NodeId> nodes = how.candidatesIn(model);
    if (std::set<NodeId> chosen(std::from_range, nodesAt(model, edit.nodes)); !chosen.empty()) {
        std::erase_if(nodes, [&](NodeId id) { return chosen.erase(id) == 0; });
        if (!chosen.empty())
            throw Error("the {} node {} has no {} form", printable(model[*chosen.begin()].op),
                        quote(model.label(*chosen.begin())), edit.to);
    }
    if (nodes.empty())
        throw Error("no node can become {}", edit.to);
    Transaction transaction(model);
    how.apply(transaction, nodes);
    transaction.commit();
    return {.text = "It rounds the results on purpose. Later checks say by how much.",
            .changesResults = true,
            .rounds = true};
}

} // namespace fuselens
