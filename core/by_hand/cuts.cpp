#include "core/by_hand/claim.h"
#include "core/edit/transaction.h"
#include "core/graph/source.h"

#include <algorithm>
#include <set>

namespace fuselens::edits {
namespace {

/// A file must give the type and the rank of its inputs and outputs.
ValueId declarable(const Model& model, const Place& place) {
    const ValueId id = place.valueIn(model);
    const Value& value = model[id];
    if (value.graph != Model::mainGraph)
        throw Error("{} lies in the {}, and the model's inputs and outputs lie in its main graph", quote(value.name),
                    model.label(value.graph));
    const auto declared = model.source().declared.find(id);
    const bool hasRank = value.facts.shape || (declared != model.source().declared.end() && declared->second.shape);
    if (!value.facts.container && value.outputCount == 0 && (value.facts.type == ElementType::Unknown || !hasRank))
        throw Error("the type and rank of {} are not known, so it can be no input or output", quote(value.name));
    return id;
}

/// `kept` are the first inputs, whether anything reads them or not.
void dropWhatIsNotNeeded(Transaction& transaction, std::vector<ValueId> kept) {
    transaction.dropUnreadNodes();
    const Model& model = transaction.model();
    const std::set<ValueId> listed(std::from_range, kept);
    for (const ValueId id : model[Model::mainGraph].inputs)
        if (model.isRead(id) && !listed.contains(id))
            kept.push_back(id);
    transaction.setInputs(kept);
    transaction.dropUnusedDomains();
    transaction.commit();
}

Claim endAt(Model& model, const std::vector<ValueId>& outputs) {
    if (outputs.empty())
        throw Error("a model needs an output");
    Transaction transaction(model);
    transaction.setOutputs(outputs);
    dropWhatIsNotNeeded(transaction, {});
    return Claim::evident();
}

} // namespace

Claim apply(Model& model, const CutAtInputs& edit) {
    std::vector<ValueId> cut;
    for (const Place& place : edit.values)
        cut.push_back(declarable(model, place));
    std::vector<ValueId> all = cut;
    std::ranges::copy_if(model[Model::mainGraph].inputs, std::back_inserter(all),
                         [&](ValueId id) { return !std::ranges::contains(cut, id); });
    Transaction transaction(model);
    transaction.setInputs(all);
    // A file can say of a size only its number or its name.
    for (const ValueId id : cut) {
        Facts facts = transaction.model()[id].facts;
        for (Dim& size : facts.shape ? *facts.shape : std::span<Dim>())
            if (!size.value() && size.name().empty())
                size = size.text() == "?" ? Dim::unknownSize(1) : Dim::named(size.text());
        transaction.setInputFacts(id, facts);
    }
    transaction.outdateDeclarations();
    transaction.inferAnew();
    dropWhatIsNotNeeded(transaction, cut);
    Claim claim = Claim::evident();
    for (const ValueId id : cut)
        if (!model.isRead(id))
            claim.warnings.push_back(formatted("no output needs the input {}", quote(model[id].name)));
    return claim;
}

Claim apply(Model& model, const CutAtOutputs& edit) {
    std::vector<ValueId> outputs;
    for (const Place& place : edit.values)
        outputs.push_back(declarable(model, place));
    return endAt(model, outputs);
}

Claim apply(Model& model, const AddOutput& edit) {
    const ValueId id = declarable(model, edit.value);
    if (model[id].outputCount > 0 && std::ranges::contains(model[Model::mainGraph].outputs, id))
        throw Error("{} is an output already", quote(edit.value.name));
    std::vector<ValueId> outputs = model[Model::mainGraph].outputs;
    outputs.push_back(id);
    Transaction transaction(model);
    transaction.setOutputs(outputs);
    transaction.commit();
    return Claim::evident();
}

Claim apply(Model& model, const DropOutput& edit) {
    std::vector<ValueId> outputs = model[Model::mainGraph].outputs;
    if (std::erase(outputs, edit.value.valueIn(model)) == 0)
        throw Error("{} is no output", quote(edit.value.name));
    return endAt(model, outputs);
}

} // namespace fuselens::edits
