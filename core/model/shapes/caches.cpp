#include "core/model/shapes/caches.h"

#include <algorithm>
#include <unordered_set>

namespace fuselens::shapes {
namespace {

/// By their hashes.
using Sizes = std::unordered_set<std::uint64_t>;

/// The sizes that count the rows of a Softmax, such as the batch and the new tokens. A call without any does no work.
Sizes rowsOfSoftmax(const Model& model) {
    Sizes rows;
    for (const NodeId id : model.nodes()) {
        const Node& node = model[id];
        if (!node.is("Softmax") || !node.input(0))
            continue;
        for (const Dim& size :
             model[node.input(0)].facts.shape.value_or(Shape()) | std::views::reverse | std::views::drop(1)) {
            rows.insert(size.hash());
            if (const std::vector<Dim> factors = size.symbols(); exactQuotient(size, product(factors)))
                rows.insert_range(factors | std::views::transform(&Dim::hash));
        }
    }
    return rows;
}

Dim sizeAlong(const Facts& facts, std::int64_t axis) {
    const std::int64_t rank = facts.rank().value_or(0);
    return axis >= -rank && axis < rank ? (*facts.shape)[axis < 0 ? axis + rank : axis] : 0;
}

/// The sizes of the parts that a Concat can do without.
std::vector<Dim> dispensableParts(const Model& model, const Node& concat, const Sizes& rows) {
    const std::int64_t axis = concat.integer("axis", 0);
    std::vector<Dim> sizes;
    for (const ValueId part : concat.inputs | std::views::filter(&ValueId::operator bool)) {
        const Node* window = model.producerOf(part);
        const bool isWindow = window && window->is("Slice") && window->input(0);
        sizes.push_back(sizeAlong(model[isWindow ? window->input(0) : part].facts, axis));
    }
    if (std::ranges::adjacent_find(sizes, std::not_equal_to()) == sizes.end())
        return {};
    // What is new comes last, unless it is known to be another part.
    if (std::none_of(sizes.begin(), sizes.end() - 1, [&](const Dim& size) { return rows.contains(size.hash()); }))
        sizes.pop_back();
    return sizes;
}

bool isNamedAsCache(const Dim& size) {
    const std::string name = size.name();
    return (name.contains("past") || name.contains("cache")) && !name.contains('+');
}

} // namespace

bool letCachesBeEmpty(Draft& model) {
    const Sizes rows = rowsOfSoftmax(model);
    Sizes joined;
    for (const NodeId id : model.nodes())
        if (model[id].is("Concat"))
            for (const Dim& size : dispensableParts(model, model[id], rows))
                joined.insert_range(size.symbols() | std::views::transform(&Dim::hash));

    const auto isCache = [&](const Dim& size) {
        return !size.value() && size.isAtLeast(1) &&
               (isNamedAsCache(size) || (joined.contains(size.hash()) && !rows.contains(size.hash())));
    };
    bool hasChanged = false;
    for (const ValueId input : model[Model::mainGraph].inputs)
        if (std::ranges::any_of(model[input].facts.shape.value_or(Shape()), isCache)) {
            for (Dim& size : *model.editFacts(input).shape)
                size = isCache(size) ? size.orZero() : size;
            hasChanged = true;
        }
    return hasChanged;
}

} // namespace fuselens::shapes
