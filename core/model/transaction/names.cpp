#include "core/model/transaction/names.h"

#include "core/base/text.h"

#include <unordered_set>

namespace fuselens {

std::string UniqueNames::unique(const std::string& wanted) {
    std::string name = wanted;
    while (!nextSuffix_.try_emplace(name, 1).second || (file_ && file_->fileHasName(name)))
        name = formatted("{}_{}", wanted, nextSuffix_[wanted]++);
    return name;
}

std::string freeName(const Model& model, const std::string& wanted) {
    std::string name = wanted;
    for (int suffix = 1; !model.valuesNamed(name).empty(); ++suffix)
        name = formatted("{}_{}", wanted, suffix);
    return name;
}

void nameApart(Draft& model) {
    std::vector<UniqueNames> namesOf(model.graphs().size());
    for (const ValueId id : model.values())
        if (!model[id].added)
            namesOf[model[id].graph.index].reserve(model[id].name);
    for (const ValueId id : model.values())
        if (model[id].added)
            if (std::string name = namesOf[model[id].graph.index].unique(model[id].name); name != model[id].name)
                model.rename(id, std::move(name));
}

ValueNames::ValueNames(const Model& model, bool endsShadowing) : UniqueNames(&model), model_(model) {
    if (const HandEdits* edits = model.handEdits())
        for (const auto& chosen : {model[Model::mainGraph].inputs, model[Model::mainGraph].outputs,
                                   std::vector(std::from_range, std::views::keys(edits->firstNames))})
            for (const ValueId id : chosen)
                keepChosenName(id);
    for (const ValueId id : model.values())
        if (model[id].added && !changed_.contains(id))
            changed_[id] = unique(model[id].name);
    if (endsShadowing && model.graphs().size() > 1)
        renameShadows();
}

/// Keeps a name that the user chose, even if a removed value of the file had it too.
void ValueNames::keepChosenName(ValueId id) {
    const auto isOfFile = [this](ValueId other) { return !model_[other].added; };
    if (model_.has(id) && std::ranges::none_of(model_.valuesNamed(model_[id].name), isOfFile) &&
        reserve(model_[id].name))
        changed_[id] = model_[id].name;
}

void ValueNames::renameShadows() {
    std::vector<std::unordered_set<std::string_view>> namesOf(model_.graphs().size());
    for (const ValueId id : model_.values())
        if (!model_[id].added)
            namesOf[model_[id].graph.index].insert(model_[id].name);
    const auto isTakenAround = [&](const Value& value) {
        for (NodeId owner = model_[value.graph].owner; owner; owner = model_[model_[owner].graph].owner)
            if (namesOf[model_[owner].graph.index].contains(value.name))
                return true;
        return false;
    };
    for (const ValueId id : model_.values())
        if (!model_[id].added && isTakenAround(model_[id]))
            changed_[id] = unique(model_[id].name);
}

std::string ValueNames::of(ValueId id) const {
    if (!id)
        return "";
    const auto found = changed_.find(id);
    return found == changed_.end() ? model_[id].name : found->second;
}

} // namespace fuselens
