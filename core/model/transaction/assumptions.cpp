#include "core/model/transaction/assumptions.h"

#include "core/base/error.h"
#include "core/model/transaction/transaction.h"

#include <algorithm>

namespace fuselens {

std::vector<ValueId> overridableInitializers(const Model& model) {
    return model[Model::mainGraph].inputs |
           std::views::filter([&](ValueId id) { return model[id].stored != nullptr; }) | std::ranges::to<std::vector>();
}

void freezeInitializers(Model& model) {
    Transaction transaction(model);
    for (const ValueId id : overridableInitializers(model))
        transaction.freeze(id);
    transaction.commit();
}

std::vector<std::string> openDimensions(const Model& model) {
    std::vector<std::string> names;
    for (const ValueId input : model[Model::mainGraph].inputs)
        for (const Dim& dim : model[input].facts.shape.value_or(Shape()))
            if (!dim.name().empty() && !std::ranges::contains(names, dim.name()))
                names.push_back(dim.name());
    return names;
}

void fixDimension(Model& model, const std::string& name, std::int64_t size) {
    if (const auto open = openDimensions(model); !std::ranges::contains(open, name))
        throw Error("no input has a dimension called {}{}", quote(name),
                    open.empty() ? "" : "; there are " + joined(open, ", ", quote));
    if (size < 1)
        throw Error("the size of {} must be at least 1", quote(name));
    Transaction transaction(model);
    transaction.fixDimension(name, size);
    transaction.commit();
}

} // namespace fuselens
