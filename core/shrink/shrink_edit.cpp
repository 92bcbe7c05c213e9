#include "core/shrink/shrink_edit.h"

#include "core/edits/typed.h"
#include "core/shrink/forms/precision.h"

#include <set>

namespace fuselens::edits {

Claim apply(Model& model, const Shrink& edit) {
    const Precision& precision = Precision::named(edit.to);
    Quantization how;
    for (const auto& [name, text] : edit.ranges) {
        const TensorPtr range = numbersIn(text, ElementType::Float64);
        if (!range || range->count() != 2)
            throw Error("the range of {} is two numbers, and not {}", quote(name), quote(text));
        for (const ValueId id : model.valuesNamed(name))
            how.ranges[id] = {range->numbers()[0], range->numbers()[1]};
    }
    how.nodes = precision.candidatesIn(model, how.ranges);
    if (std::set<NodeId> chosen(std::from_range, nodesAt(model, edit.nodes)); !chosen.empty()) {
        std::erase_if(how.nodes, [&](NodeId id) { return chosen.erase(id) == 0; });
        if (!chosen.empty())
            throw Error("the {} node {} has no {} form", printable(model[*chosen.begin()].op),
                        quote(model.label(*chosen.begin())), edit.to);
    }
    if (how.nodes.empty())
        throw Error("no node can become {}", edit.to);
    Transaction transaction(model);
    precision.apply(transaction, how);
    transaction.commit();
    return {.text = "It rounds the results on purpose. Later checks say by how much.",
            .changesResults = true,
            .rounds = true};
}

const BuiltIn<Edit> shrinkEdit([] { return Edit(Shrink()); });

} // namespace fuselens::edits
