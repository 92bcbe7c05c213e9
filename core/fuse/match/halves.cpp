#include "core/fuse/match/halves.h"

#include <algorithm>
#include <array>
#include <mutex>

namespace fuselens::patterns {
namespace {

bool isOnLastAxis(const Node& node, const Facts& data) {
    const std::int64_t axis = node.integer("axis", 0);
    return axis == -1 || axis + 1 == data.rank();
}

std::optional<Dim> widthOf(const Facts& facts) {
    return facts.rank() > 0 ? std::optional(facts.shape->back()) : std::nullopt;
}

bool isHalf(const Model& model, ValueId part, std::int64_t index, Pairing pairing) {
    const std::int64_t width = widthOf(model[model.producerOf(part)->input(0)].facts).and_then(&Dim::value).value_or(0);
    const Stride wanted =
        pairing == Pairing::Halves ? Stride{index * width / 2, width / 2} : Stride{index, width / 2, 2};
    return width > 0 && width % 2 == 0 && strideOfPart(model, part) == wanted;
}

/// The answers are cached, since every layer asks about the same table, which may be large.
bool hasEqualPairs(const TensorPtr& table, Pairing pairing) {
    static std::mutex mutex;
    static std::array<std::map<std::weak_ptr<const Tensor>, bool, std::owner_less<>>, 2> answers;
    const std::scoped_lock lock(mutex);
    auto& known = answers.at(pairing == Pairing::Halves ? 0 : 1);
    std::erase_if(known, [](const auto& entry) { return entry.first.expired(); });
    if (!known.contains(table)) {
        const std::size_t run = (pairing == Pairing::Halves ? table->dims.back() / 2 : 1) * bitsOf(table->type) / 8;
        known[table] =
            run > 0 && std::ranges::all_of(table->bytes() | std::views::chunk(2 * run), [&](const auto& both) {
                return std::ranges::equal(both | std::views::take(run), both | std::views::drop(run));
            });
    }
    return known[table];
}

/// Whether the node repeats the last axis, as from [a, b] to [a, b, a, b].
bool doublesRows(const Model& model, const Node& node) {
    const Facts& result = model[node.outputs.front()].facts;
    if (node.is("Concat"))
        return node.inputs.size() == 2 && node.inputs[0] == node.inputs[1] && isOnLastAxis(node, result);
    const auto before = node.input(0) ? widthOf(model[node.input(0)].facts) : std::nullopt;
    return (node.is("Tile") || node.is("Expand")) && before && *before * 2 == widthOf(result);
}

/// The nodes that repeat each element, as from [a, b] to [a, a, b, b], ending in this one. Empty if it does not.
std::vector<NodeId> doublingOfElements(const Model& model, NodeId id) {
    const Node& node = model[id];
    if (node.is("Gather") && node.input(0) && node.input(1) && isOnLastAxis(node, model[node.input(0)].facts)) {
        const TensorPtr& picks = model[node.input(1)].facts.constant;
        return picks && picks->dims.size() == 1 && picks->isReadable() && hasEqualPairs(picks, Pairing::Neighbours)
                   ? std::vector{id}
                   : std::vector<NodeId>();
    }
    const Node* before = model.operatorOf(node).has(trait::keepsOrder) ? model.producerOf(node.input(0)) : nullptr;
    if (before && before->graph == node.graph && widthOf(model[node.input(0)].facts) == 2 &&
        doublesRows(model, *before))
        return {id, model[node.input(0)].producer};
    return {};
}

/// The input whose last axis the node passes on unchanged, or maps element by element.
ValueId rowsFrom(const Model& model, const Node& node) {
    if (!node.domain.empty() || !node.input(0) || node.hasReferences())
        return {};
    if (node.op == "Mul" && node.input(1) && model[node.input(0)].facts.number())
        return node.input(1);
    const Operator& op = model.operatorOf(node);
    const auto* permutation = node.find<Integers>("perm");
    bool passes = op.has(trait::keepsOrder | trait::copiesElements) ||
                  (op.has(trait::elementwise) && !op.has(trait::random) && node.inputs.size() == 1);
    if (node.op == "Mul")
        passes = node.input(1) && model[node.input(1)].facts.number();
    else if (node.op == "Gather")
        passes = !isOnLastAxis(node, model[node.input(0)].facts);
    else if (node.op == "Transpose")
        passes = permutation && !permutation->empty() && permutation->back() == std::ssize(*permutation) - 1;
    return passes ? node.input(0) : ValueId();
}

} // namespace

Pattern partOf(const Pattern& x) {
    return oneOf({openOp("Slice", {x}), openOp("Split", {x})});
}

std::optional<Stride> strideOfPart(const Model& model, ValueId part) {
    const Node& node = *model.producerOf(part);
    const Facts& whole = model[node.input(0)].facts;
    if (node.is("Slice")) {
        const auto strides = stridesOfSlice(node, model.inputFacts(node));
        const bool cutsLast = strides && strides->size() == 1 && strides->contains(whole.shape->size() - 1);
        return cutsLast ? std::optional(strides->begin()->second) : std::nullopt;
    }
    Stride stride;
    for (const ValueId output : node.outputs) {
        const auto width =
            output && isOnLastAxis(node, whole) ? widthOf(model[output].facts).and_then(&Dim::value) : std::nullopt;
        if (!width)
            return {};
        stride = {stride.first + stride.count, *width};
        if (output == part)
            break;
    }
    return stride;
}

Condition arePairsOf(const Pattern& x, const Pattern& first, const Pattern& second, Pairing pairing) {
    const auto words = pairing == Pairing::Halves ? std::array{"first half", "second half"}
                                                  : std::array{"even elements", "odd elements"};
    return [=](const Site& site) -> MaybeObjection {
        for (const auto& [part, index] : {std::pair{first, 0}, {second, 1}})
            if (!isHalf(site.model, site[part], index, pairing))
                return no(site[part], "{} must be the {} of the last axis of {}", site.name(part), words.at(index),
                          site.name(x));
        return {};
    };
}

std::expected<std::vector<NodeId>, Objection> provePairsEqual(const Model& model, ValueId value, Pairing pairing) {
    std::vector<NodeId> nodes;
    for (const ValueId id : chainBehind(model, value, 16, [&](const Node& node) { return rowsFrom(model, node); })) {
        const Facts& facts = model[id].facts;
        if (widthOf(facts) != widthOf(model[value].facts))
            break;
        if (facts.constant && widthOf(facts) && facts.constant->isReadable() && hasEqualPairs(facts.constant, pairing))
            return nodes;
        const Node* node = model[id].graph == model[value].graph ? model.producerOf(id) : nullptr;
        if (!node || node->hasReferences())
            break;
        nodes.push_back(model[id].producer);
        const std::vector<NodeId> doubling = doublingOfElements(model, model[id].producer);
        if (pairing == Pairing::Halves ? doublesRows(model, *node) : !doubling.empty()) {
            nodes.append_range(doubling);
            return nodes;
        }
    }
    return std::unexpected(
        no(value, "nothing shows that both {} of {} are equal, and the fused operator takes just one",
           pairing == Pairing::Halves ? "halves" : "elements of each pair", Sentence::name(model[value].name)));
}

} // namespace fuselens::patterns
