#include "core/model/shapes/input_roles.h"

#include "core/base/text.h"

#include <algorithm>
#include <set>
#include <unordered_set>

namespace fuselens {
namespace {

/// A set of Dims, by their hashes.
using SizeSet = std::unordered_set<std::uint64_t>;

/// The sizes that count the rows of a Softmax, such as the batch and the new tokens. A call without any does no work.
SizeSet rowsOfSoftmax(const Model& model) {
    SizeSet rows;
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

/// The lengths of those inputs of a Concat that may be a cache, and so may be empty.
std::vector<Dim> possiblyEmptyParts(const Model& model, const Node& concat, const SizeSet& rows) {
    const std::int64_t axis = concat.integer("axis", 0);
    std::vector<Dim> sizes;
    for (const ValueId part : concat.inputs | std::views::filter(&ValueId::operator bool)) {
        const Node* window = model.producerOf(part);
        const bool isWindow = window && window->is("Slice") && window->input(0);
        sizes.push_back(sizeAlong(model[isWindow ? window->input(0) : part].facts, axis));
    }
    if (std::ranges::adjacent_find(sizes, std::not_equal_to()) == sizes.end())
        return {};
    // The new tokens are assumed to be the last part, unless another part is known to hold them.
    if (std::none_of(sizes.begin(), sizes.end() - 1, [&](const Dim& size) { return rows.contains(size.hash()); }))
        sizes.pop_back();
    return sizes;
}

} // namespace

AxisRole roleOf(const Value& input, std::size_t axis) {
    using enum AxisRole;
    const std::string name = (*input.facts.shape)[axis].name();
    const std::size_t rank = input.facts.shape->size();
    if (mentions(name, {"total", "+"}))
        return Total;
    if (isNameOfCacheLength(name))
        return Past;
    if (mentions(name, {"batch"}))
        return Batch;
    if (mentions(name, {"seq", "len", "time", "frames", "tokens"}))
        return Length;
    if (mentions(name, {"height", "width"}) || (rank >= 4 && axis >= 2))
        return Side;
    return axis == 0 && rank > 1 ? Batch : Length;
}

bool isNameOfCacheLength(const std::string& dimension) {
    return mentions(dimension, {"past", "cache"}) && !dimension.contains('+');
}

bool isMask(const Value& input) {
    return mentions(input.name, {"mask"}) && (!isFloating(input.facts.type) || input.facts.rank() == 2);
}

bool holdsPositions(const Value& input) {
    return mentions(input.name, {"position"});
}

bool isSampleRate(const Value& input) {
    return !input.stored && (input.name == "sr" || mentions(input.name, {"sample_rate", "sampling_rate"}));
}

bool holdsLengths(const Value& input) {
    return !input.stored && !isFloating(input.facts.type) && input.facts.rank() == 1 &&
           mentions(input.name, {"length", "lens"}) && !mentions(input.name, {"max", "min", "past", "cache"});
}

bool holdsTokenTypes(const Value& input) {
    return mentions(input.name, {"token_type", "segment", "type_ids"});
}

std::optional<std::size_t> cacheAxisOf(const Value& input) {
    for (std::int64_t axis = 0; isFloating(input.facts.type) && axis < input.facts.rank().value_or(0); ++axis)
        if (!input.stored && roleOf(input, axis) == AxisRole::Past)
            return axis;
    return {};
}

std::vector<Use> usesOfElements(const Model& model, ValueId value) {
    std::vector<Use> uses = model.usesOf(value);
    for (std::size_t next = 0; next < uses.size(); ++next)
        if (const Node& node = model[uses[next].node];
            uses[next].input == 0 && (model.operatorOf(node).has(trait::movesElements) || node.is("Cast")) &&
            node.output(0))
            uses.append_range(model.usesOf(node.output(0)));
    return uses;
}

std::optional<std::int64_t> rowsIndexedBy(const Model& model, ValueId input) {
    std::optional<std::int64_t> rows;
    for (const Use use : usesOfElements(model, input)) {
        const Node& node = model[use.node];
        ValueId table;
        if (node.is("Gather") && use.input == 1 && node.integer("axis", 0) == 0)
            table = node.input(0);
        else if (node.op == "EmbedLayerNormalization" && use.input < 2)
            table = node.input(use.input == 0 ? 2 : 4);
        if (const auto sizes = table ? model[table].facts.sizes() : std::nullopt; sizes && !sizes->empty())
            rows = std::min(rows.value_or(INT64_MAX), sizes->front());
    }
    return rows;
}

bool letCachesBeEmpty(Draft& model) {
    const SizeSet rows = rowsOfSoftmax(model);
    SizeSet joined;
    for (const NodeId id : model.nodes())
        if (model[id].is("Concat"))
            for (const Dim& size : possiblyEmptyParts(model, model[id], rows))
                joined.insert_range(size.symbols() | std::views::transform(&Dim::hash));

    const auto isCache = [&](const Dim& size) {
        return !size.value() && size.isAtLeast(1) &&
               (isNameOfCacheLength(size.name()) || (joined.contains(size.hash()) && !rows.contains(size.hash())));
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

std::map<std::string, bool> concatenatedLengths(const Model& model) {
    std::set<std::string> ofOutputs;
    for (const ValueId id : model[Model::mainGraph].outputs)
        ofOutputs.insert_range(model[id].facts.shape.value_or(Shape()) | std::views::transform(&Dim::name));
    ofOutputs.erase("");
    std::map<std::string, bool> lengths;
    for (const NodeId id : model.nodes())
        if (const Node& node = model[id]; node.is("Concat"))
            for (const Facts* part : model.inputFacts(node))
                if (const std::string name = part ? sizeAlong(*part, node.integer("axis", 0)).name() : "";
                    !name.empty())
                    lengths[name] = !ofOutputs.contains(name);
    return std::ranges::contains(lengths | std::views::values, false) ? lengths : std::map<std::string, bool>();
}

} // namespace fuselens
