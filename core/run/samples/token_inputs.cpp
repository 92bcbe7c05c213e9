#include "core/run/samples/token_inputs.h"

#include "core/model/shapes/input_roles.h"

#include <algorithm>
#include <utility>

namespace fuselens {
namespace {

/// A sequence has the shape [batch, tokens] or [tokens].
bool isSequence(const Value& input) {
    return !input.stored && isNumeric(input.facts.type) && (input.facts.rank() == 1 || input.facts.rank() == 2);
}

TensorPtr sequenceFor(const Value& input, const std::vector<double>& numbers) {
    Integers dims(*input.facts.rank(), 1);
    dims.back() = std::ssize(numbers);
    return Tensor::of(input.facts.type, dims, numbers);
}

/// Null if the cache has an open size beside its batch and its tokens.
TensorPtr emptyCacheFor(const Value& input) {
    Integers dims;
    for (const auto [axis, dim] : std::views::enumerate(*input.facts.shape))
        if (!dim.value() && std::cmp_equal(axis, *cacheAxisOf(input)))
            dims.push_back(0);
        else if (!dim.value() && roleOf(input, axis) != AxisRole::Batch)
            return nullptr;
        else
            dims.push_back(dim.value().value_or(1));
    return Tensor::of(input.facts.type, dims, {});
}

} // namespace

std::vector<ValueId> TokenInputs::candidatesIn(const Model& model) {
    std::vector<ValueId> ids;
    for (const ValueId id : model[Model::mainGraph].inputs) {
        const Value& input = model[id];
        if (!isSequence(input) || (input.facts.type != ElementType::Int64 && input.facts.type != ElementType::Int32))
            continue;
        if (input.name == "input_ids")
            return {id};
        if (!isMask(input) && !holdsPositions(input) && !holdsTokenTypes(input) &&
            (input.facts.rank() == 2 || !input.facts.sizes() || rowsIndexedBy(model, id)) &&
            !mentions(input.name, {"length"}))
            ids.push_back(id);
    }
    return ids;
}

TokenInputs::TokenInputs(const Model& model, const std::string& ids)
    : model_(model),
      ids_(*std::ranges::find(model[Model::mainGraph].inputs, ids, [&](ValueId id) { return model[id].name; })),
      vocabulary_(rowsIndexedBy(model, ids_).value_or(INT64_MAX)) {}

/// A model with an encoder and a decoder has masks for each, which their names tell apart.
bool TokenInputs::belongsToIds(const Value& input) const {
    return isSequence(input) && std::ranges::all_of(std::array{"encoder", "decoder", "pixel"}, [&](const char* word) {
               return mentions(input.name, {word}) == mentions(name(), {word});
           });
}

std::int64_t TokenInputs::mostTokens() const {
    for (const ValueId id : model_[Model::mainGraph].inputs)
        if (belongsToIds(model_[id]) && holdsPositions(model_[id]))
            return rowsIndexedBy(model_, id).value_or(0);
    return 0;
}

Feed TokenInputs::feed(Integers ids, const TokenPlace& place) const {
    std::vector mask(place.past + ids.size(), 1.0);
    ids.resize(std::max(place.length, std::ssize(ids)), place.padding);
    mask.resize(place.past + ids.size());
    Feed feed{{name(), sequenceFor(model_[ids_], {std::from_range, ids})}};
    for (const ValueId id : model_[Model::mainGraph].inputs) {
        const Value& input = model_[id];
        if (cacheAxisOf(input) && place.past == 0) {
            if (const TensorPtr cache = emptyCacheFor(input))
                feed[input.name] = cache;
        } else if (input.name == "use_cache_branch" && isSequence(input)) {
            feed[input.name] = sequenceFor(input, {place.past > 0 ? 1.0 : 0.0});
        } else if (id == ids_ || !belongsToIds(input)) {
            continue;
        } else if (isMask(input)) {
            feed[input.name] = sequenceFor(input, mask);
        } else if (holdsPositions(input)) {
            feed[input.name] =
                sequenceFor(input, {std::from_range, std::views::iota(place.past, place.past + std::ssize(ids))});
        } else if (holdsTokenTypes(input)) {
            feed[input.name] = sequenceFor(input, std::vector(ids.size(), 0.0));
        }
    }
    return feed;
}

} // namespace fuselens
