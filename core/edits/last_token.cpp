#include "core/edits/last_token.h"

#include "core/fuse/match/token_pick.h"
#include "core/model/transaction/names.h"
#include "core/model/transaction/transaction.h"

#include <algorithm>

namespace fuselens::edits {
namespace {

bool isCalledLogits(const Model& model, ValueId id) {
    return mentions(model[id].name, {"logits"});
}

ValueId outputToCut(const Model& model, const Place& place) {
    const std::vector<ValueId> outputs = outputsWithTokens(model);
    if (!place.name.empty()) {
        const ValueId id = place.valueIn(model);
        if (!std::ranges::contains(outputs, id))
            throw Error("{} is no output of batch × tokens × width with several tokens", quote(place.name));
        return id;
    }
    if (outputs.empty())
        throw Error("the model has no output of batch × tokens × width with several tokens");
    if (outputs.size() > 1 && isCalledLogits(model, outputs[0]) == isCalledLogits(model, outputs[1]))
        throw Error("the logits may be {} or {}, so the step must name its value", quote(model[outputs[0]].name),
                    quote(model[outputs[1]].name));
    return outputs.front();
}

void sliceLastToken(Model& model, ValueId output) {
    Transaction transaction(model);
    const std::string& name = model[output].name;
    Node slice{.op = "Slice", .inputs = {output}};
    for (const auto& [list, number] : {std::pair{"starts", -1Z}, {"ends", INT64_MAX}, {"axes", 1Z}})
        slice.inputs.push_back(transaction.addConstant(freeName(model, name + "_" + list), Tensor::of({number})));
    transaction.interpose(output, std::move(slice), freeName(model, name + "_of_all_tokens"));
    transaction.outdateDeclarations();
    transaction.commit();
}

} // namespace

std::vector<ValueId> outputsWithTokens(const Model& model) {
    std::vector<ValueId> outputs = model[Model::mainGraph].outputs;
    std::erase_if(outputs,
                  [&](ValueId id) { return model[id].facts.rank() != 3 || model[id].facts.shape->at(1) == 1; });
    std::ranges::stable_partition(outputs, [&](ValueId id) { return isCalledLogits(model, id); });
    return outputs;
}

Claim apply(Model& model, const KeepLastToken& edit) {
    const ValueId output = outputToCut(model, edit.value);
    const std::string name = quote(model[output].name);
    if (!model.usesOf(output).empty())
        throw Error("{} is also read by {}, which needs all tokens", name,
                    quote(model.label(model.usesOf(output).front().node)));
    sliceLastToken(model, output);
    if (!canPickTokenEarlier(model, model[output].producer)) {
        Claim claim = Claim::onPurpose();
        claim.warnings.push_back(
            formatted("all tokens of {} are still computed, since its layer mixes them or is read elsewhere", name));
        return claim;
    }

    const Model slicedAtTheEnd = model;
    const Target anyTarget;
    Rewrite rewrite({slicedAtTheEnd, output}, anyTarget);
    const Operand token = pickTokenEarlier(rewrite);
    Transaction transaction(model);
    transaction.apply(rewrite.finish("", token));
    transaction.commit();
    Claim claim = Claim::sameResults(
        slicedAtTheEnd, model,
        formatted("{} is now its last token alone. Later checks compare with the edited model.", name));
    claim.changesResults = true;
    return claim;
}

const BuiltIn<Edit> lastTokenEdit([] { return Edit(KeepLastToken()); });

} // namespace fuselens::edits
