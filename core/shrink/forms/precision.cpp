#include "core/shrink/forms/precision.h"

#include "core/model/transaction/names.h"

#include <algorithm>

namespace fuselens {

const std::vector<const Precision*>& Precision::all() {
    static const std::vector<const Precision*> sorted = [] {
        std::vector<const Precision*> precisions = BuiltIn<const Precision*>::all();
        std::ranges::sort(precisions, {},
                          [](const Precision* one) { return std::pair(-one->traits.bits, one->traits.name); });
        return precisions;
    }();
    return sorted;
}

const Precision& Precision::named(std::string_view name) {
    const auto nameOf = [](const Precision* precision) { return precision->traits.name; };
    const auto found = std::ranges::find(all(), name, nameOf);
    if (found == all().end())
        throw Error("a model shrinks to {}, and not to {}", joined(all(), ", ", nameOf), quote(name));
    return **found;
}

void Precision::apply(Transaction& transaction, const Quantization& how) const {
    rewrite(transaction, how);
    transaction.outdateDeclarations();
    transaction.reinferAllFacts();
    transaction.settle();
}

ValueId addMainNode(Transaction& transaction, Node node, const std::string& name) {
    node.graph = Model::mainGraph;
    return transaction.model()[transaction.addNode(std::move(node), {freeName(transaction.model(), name)})].output(0);
}

} // namespace fuselens
