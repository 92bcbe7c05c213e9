#include "core/edits/names.h"

#include "core/files/metadata.h"
#include "core/model/proto/source_protos.h"
#include "core/model/transaction/assumptions.h"
#include "core/model/transaction/transaction.h"

#include <algorithm>

namespace fuselens::edits {
namespace {

bool hasNodeNamed(const Model& model, const std::string& name) {
    return std::ranges::any_of(model.nodes(), [&](NodeId id) { return model[id].name == name; });
}

bool hasDimension(const Model& model, const std::string& name) {
    return std::ranges::contains(openDimensions(model), name) ||
           std::ranges::contains(dimensionsOfOutputs(model), name);
}

std::string kindToRename(const Model& model, const Rename& edit) {
    if (!edit.kind.empty())
        return edit.kind;
    if (!model.valuesNamed(edit.from.name).empty())
        return "value";
    if (hasNodeNamed(model, edit.from.name))
        return "node";
    if (!hasDimension(model, edit.from.name))
        throw Error("no value, node or dimension is called {}", quote(edit.from.name));
    return "dimension";
}

} // namespace

Claim apply(Model& model, const Rename& edit) {
    if (edit.to.empty())
        throw Error("the new name is empty");
    Transaction transaction(model);
    if (const std::string kind = kindToRename(model, edit); kind == "value") {
        transaction.rename(edit.from.valueIn(model), edit.to);
    } else if (kind == "node") {
        const NodeId id = edit.from.nodeIn(model);
        if (hasNodeNamed(model, edit.to))
            throw Error("there is a node {} already", quote(edit.to));
        transaction.replace(id, withName(model[id], edit.to));
    } else if (kind == "dimension") {
        if (!hasDimension(model, edit.from.name))
            throw Error("no input or output has a dimension called {}", quote(edit.from.name));
        if (hasDimension(model, edit.to) || model.fixedDims().contains(edit.to))
            throw Error("there is a dimension {} already; to make the two equal, set the shapes", quote(edit.to));
        transaction.renameDimension(edit.from.name, edit.to);
    } else {
        throw Error("a value, a node or a dimension can be renamed, and not {}", quote(kind));
    }
    transaction.commit();
    return Claim::structural();
}

Claim apply(Model& model, const SetMetadata& edit) {
    Transaction transaction(model);
    for (const auto& [key, text] : edit.entries) {
        if (key.empty())
            throw Error("an entry needs a key");
        transaction.setMetadata(key, text);
    }
    transaction.commit();
    return Claim::structural();
}

const BuiltIn<Edit> nameEdits([] { return std::vector<Edit>{Rename(), SetMetadata()}; });

} // namespace fuselens::edits
