#include "core/session/steps/revision.h"

#include "core/model/transaction/transaction.h"

#include <algorithm>

namespace fuselens {

void Revision::use(RegistryPtr next) {
    if (next == registry)
        return;
    std::ignore = next->target(target);
    Transaction transaction(model);
    transaction.useOperators(next->operators());
    transaction.commit();
    registry = std::move(next);
}

const Model& Revision::reference(const Model& original) const {
    const Model* model = baseline.model ? &*baseline.model : &original;
    if (baseline.exact)
        model = baseline.exact->isAsOpened ? &original : &baseline.exact->model;
    return *model;
}

std::string Revision::referenceName() const {
    if (baseline.exact ? baseline.exact->isAsOpened : !baseline.model)
        return "the model as it was opened";
    return baseline.exact ? "the edited model without its shrinking" : "the model as it was edited";
}

bool Revision::isForOneSequence() const {
    return std::ranges::any_of(registry->fusions(), [this](const Fusion* fusion) {
        return fusion->isForOneSequence && std::ranges::any_of(model.nodes(), [&](NodeId id) {
                   return model[id].origin && model[id].origin->fusion == fusion->name;
               });
    });
}

std::vector<std::string> Revision::targetWarnings() const {
    const Target& runtime = targetEntry();
    std::set<std::string> warnings;
    for (const NodeId id : model.nodes())
        if (const Node& node = model[id]; node.origin)
            if (const std::string obstacle = runtime.obstacleTo(model.operatorOf(node), node, model.inputFacts(node));
                !obstacle.empty())
                warnings.insert("it holds a node fused for another target: " + obstacle);
    return {warnings.begin(), warnings.end()};
}

} // namespace fuselens
