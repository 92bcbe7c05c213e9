#include "core/shrink/tied_weights.h"

#include "core/shrink/forms/layer_writer.h"

#include <algorithm>

namespace fuselens::edits {
namespace {

struct MatricesOfOneShape {
    std::vector<ValueId> tables;
    /// The matrices that are no table, and have the shape of the tables' transposes.
    std::vector<ValueId> others;
};

std::vector<MatricesOfOneShape> tablesWithLookAlikes(const Model& model) {
    std::map<std::tuple<ElementType, std::int64_t, std::int64_t>, MatricesOfOneShape> groups;
    for (const ValueId id : model.values()) {
        const TensorPtr data = model[id].isStoredConstant() ? model[id].stored : nullptr;
        if (!data || model[id].graph != Model::mainGraph || model[id].outputCount > 0 || data->dims.size() != 2 ||
            !isFloating(data->type) || data->count() < fewestWeights || !data->isReadable())
            continue;
        if (std::ranges::any_of(model.usesOf(id), [&](Use use) { return model[use.node].is("Gather"); }))
            groups[{data->type, data->dims[0], data->dims[1]}].tables.push_back(id);
        else if (!model.usesOf(id).empty())
            groups[{data->type, data->dims[1], data->dims[0]}].others.push_back(id);
    }
    std::erase_if(groups, [](const auto& entry) { return entry.second.tables.empty() || entry.second.others.empty(); });
    return {std::from_range, groups | std::views::values};
}

/// For each stored transpose, its table.
std::map<ValueId, ValueId> storedTransposes(const Model& model) {
    std::map<ValueId, ValueId> found;
    const auto transposeOf = [&](ValueId table) { return transposedMatrix(model[table].stored)->bytes(); };
    for (const auto& [tables, others] : tablesWithLookAlikes(model)) {
        std::map<std::size_t, ValueId> byHash;
        for (const ValueId table : tables)
            byHash.emplace(std::hash<std::string>()(transposeOf(table)), table);
        for (const ValueId other : others) {
            const std::string bytes = model[other].stored->bytes();
            if (const auto table = byHash.find(std::hash<std::string>()(bytes));
                table != byHash.end() && transposeOf(table->second) == bytes)
                found[other] = table->second;
        }
    }
    return found;
}

const BuiltIn<Edit> tieWeightsEdit([] { return Edit(TieWeights()); });

} // namespace

bool mayHaveTiedWeights(const Model& model) {
    return !tablesWithLookAlikes(model).empty();
}

bool hasTiedWeights(const Model& model) {
    return !storedTransposes(model).empty();
}

Claim apply(Model& model, const TieWeights& /*edit*/) {
    const std::map<ValueId, ValueId> transposes = storedTransposes(model);
    if (transposes.empty())
        throw Error("no weights are the transpose of a table");
    Transaction transaction(model);
    for (const auto& [copy, table] : transposes) {
        const ValueId computed =
            addNamedNode(transaction, {.op = "Transpose", .inputs = {table}, .attributes = {{"perm", Integers{1, 0}}}},
                         model[table].name + "_transposed");
        for (const Use use : model.usesOf(copy))
            transaction.setInput(use, computed);
    }
    transaction.commit();
    return Claim::structural();
}

} // namespace fuselens::edits
