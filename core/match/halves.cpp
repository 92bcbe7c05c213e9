#include "core/match/halves.h"

#include "core/base/text.h"
#include "core/match/chain.h"
#include "core/operators/shape_rules.h"

#include <algorithm>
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

bool isHalf(const Model& model, ValueId part, std::int64_t index) {
    const Node& node = *model.producerOf(part);
    const Facts& whole = model[node.input(0)].facts;
    const std::int64_t width = widthOf(whole).and_then(&Dim::value).value_or(0);
    if (width == 0 || width % 2 != 0 || widthOf(model[part].facts) != width / 2)
        return false;
    if (node.is("Split"))
        return node.outputs.size() == 2 && node.outputs[index] == part && isOnLastAxis(node, whole);
    return stridesOfSlice(node, model.inputFacts(node)) ==
           std::map{std::pair{whole.shape->size() - 1, Stride{index * width / 2, width / 2}}};
}

/// Every layer asks about the same table, which may be large.
bool hasEqualHalves(const TensorPtr& table) {
    static std::mutex mutex;
    static std::map<std::weak_ptr<const Tensor>, bool, std::owner_less<>> known;
    const std::scoped_lock lock(mutex);
    std::erase_if(known, [](const auto& entry) { return entry.first.expired(); });
    if (!known.contains(table)) {
        const std::size_t half = table->dims.back() / 2 * bitsOf(table->type) / 8;
        known[table] =
            half > 0 && std::ranges::all_of(table->bytes() | std::views::chunk(2 * half), [&](const auto& row) {
                return std::ranges::equal(row | std::views::take(half), row | std::views::drop(half));
            });
    }
    return known[table];
}

/// The input whose rows the node passes on whole, or maps element by element.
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

Condition areHalvesOf(const Pattern& x, const Pattern& first, const Pattern& second) {
    return [=](const Site& site) -> MaybeObjection {
        for (const auto& [part, index] : {std::pair{first, 0}, {second, 1}})
            if (!isHalf(site.model, site[part], index))
                return no(site[part], "{} must be the {} half of the last axis of {}", site.name(part),
                          index == 0 ? "first" : "second", site.name(x));
        return {};
    };
}

std::expected<std::vector<NodeId>, Objection> whyHalvesAreEqual(const Model& model, ValueId value) {
    std::vector<NodeId> nodes;
    for (const ValueId id : chainBehind(model, value, 16, [&](const Node& node) { return rowsFrom(model, node); })) {
        const Facts& facts = model[id].facts;
        if (widthOf(facts) != widthOf(model[value].facts))
            break;
        if (facts.constant && widthOf(facts) && facts.constant->isReadable() && hasEqualHalves(facts.constant))
            return nodes;
        const Node* node = model[id].graph == model[value].graph ? model.producerOf(id) : nullptr;
        if (!node || node->hasReferences())
            break;
        nodes.push_back(model[id].producer);
        if (node->is("Concat") && node->inputs.size() == 2 && node->inputs[0] == node->inputs[1] &&
            isOnLastAxis(*node, facts))
            return nodes;
    }
    return std::unexpected(no(value,
                              "nothing shows that both halves of {} are equal, and the fused operator takes just one",
                              Sentence::name(model[value].name)));
}

} // namespace fuselens::patterns
