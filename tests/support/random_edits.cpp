#include "tests/support/random_edits.h"

#include "core/model/shapes/inference.h"
#include "core/model/transaction/assumptions.h"
#include "core/model/transaction/transaction.h"

namespace fuselens::tests {

template <typename Item>
Item RandomEdits::oneOf(const std::vector<Item>& items) {
    if (items.empty())
        throw Error("there is none");
    return items[random_() % items.size()];
}

RandomEdits::Change RandomEdits::next(const Survey& survey) {
    if (history_.size() > 1 && random_() % 5 == 0) {
        history_.pop_back();
        return {"undo"};
    }
    while (true)
        try {
            Revision changed = revision();
            Change what = change(changed, survey);
            history_.push_back(std::move(changed));
            return what;
        } catch (const Error&) {
            continue;
        }
}

RandomEdits::Change RandomEdits::change(Revision& revision, const Survey& survey) {
    const auto kind = random_() % 20;
    const bool infers = kind == 0 || kind >= 12;
    if (infers) {
        Draft fresh(revision.model);
        inferFacts(fresh);
        revision.model = fresh;
    }
    if (kind >= 12)
        return {editByHand(revision.model), infers};

    std::vector<MatchKey> offered;
    for (const Finding* finding : survey.listed())
        if (finding->kind == Finding::Kind::Applicable && (kind % 2 == 0 || !finding->key.fusion->isMinor))
            offered.push_back(finding->key);
    Step step = steps::ApplyMatches::of(revision.model, {oneOf(offered)});
    if (kind == 0)
        step = steps::FixDimension{oneOf(openDimensions(revision.model)), 2};
    else if (kind == 1)
        step = steps::Except::of(revision.model, oneOf(offered));
    else if (kind == 2)
        step = steps::ApplyAll{{oneOf(offered).fusion->name}};
    perform(revision, step, nullptr);
    return {describe(step), infers};
}

std::string RandomEdits::editByHand(Model& model) {
    Transaction edit(model);
    const NodeId reader = oneOf(std::vector<NodeId>(std::from_range, model.nodes()));
    const Node node = model[reader];
    const Use use{reader, static_cast<std::uint32_t>(random_() % std::max(node.inputs.size(), 1UZ))};
    const ValueId value = node.input(use.input);
    if (!value || !isFloating(model[value].facts.type))
        throw Error("not this one");

    const std::string name = "by hand " + std::to_string(++names_);
    std::vector<ValueId> outputs = model[Model::mainGraph].outputs;
    std::vector<ValueId> alike;
    std::string what;
    switch (random_() % 6) {
    case 0:
        what = "rename";
        edit.rename(value, name);
        break;
    case 1:
        what = "add an output";
        outputs.push_back(value);
        edit.setOutputs(outputs);
        break;
    case 2:
        what = "rewire";
        for (const ValueId id : model.values())
            if (model[id].facts.type == model[value].facts.type && model[id].facts.rank() == model[value].facts.rank())
                alike.push_back(id);
        edit.setInput(use, oneOf(alike));
        break;
    default:
        what = oneOf<std::string>({"Relu", "Identity", "Transpose", "Flatten"});
        edit.setInput(
            use, edit.model()[edit.addNode({.op = what, .inputs = {value}, .graph = node.graph}, {name})].output(0));
    }
    edit.commit();
    return what + " before " + model.label(reader);
}

} // namespace fuselens::tests
