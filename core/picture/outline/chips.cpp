#include "core/picture/outline/chips.h"

#include "core/base/text.h"

#include <algorithm>

namespace fuselens {
namespace {

/// The value's producer if that quantizes or dequantizes with a constant scale, or else null.
const Node* quantiserOf(const Model& model, ValueId id) {
    const Node* node = model.producerOf(id);
    return node && model.operatorOf(*node).has(trait::quantizes) && node->outputs.size() == 1 && node->input(0) &&
                   node->input(1) && model[node->input(1)].isStoredConstant() && model[id].outputCount == 0
               ? node
               : nullptr;
}

/// The dequantized weights, and both results of each quantize/dequantize pair.
std::unordered_set<ValueId> quantisedIn(const Model& model) {
    const auto decodes = [&](Use use) {
        const ValueId decoded = model[use.node].output(0);
        return use.input == 0 && quantiserOf(model, decoded);
    };
    std::unordered_set<ValueId> values;
    for (const ValueId codes : model.values()) {
        const bool isStored = model[codes].isStoredConstant();
        if (isFloating(model[codes].facts.type) || model.usesOf(codes).empty() ||
            (!isStored && (!quantiserOf(model, codes) || !std::ranges::all_of(model.usesOf(codes), decodes))))
            continue;
        if (!isStored)
            values.insert(codes);
        for (const Use use : model.usesOf(codes) | std::views::filter(decodes))
            values.insert(model[use.node].output(0));
    }
    return values;
}

/// Whether the value is a few numbers that are computed from sizes and constants alone.
bool isShapeArithmetic(const Model& model, ValueId id) {
    const Value& value = model[id];
    const Node* node = model.producerOf(id);
    if (value.kind != Value::Kind::Result || value.stored || (node && node->outputs.size() != 1))
        return false;
    const Facts& facts = value.facts;
    const bool isKnown = facts.elements ? std::ranges::all_of(*facts.elements, &Dim::followsFromSizes)
                                        : facts.constant && facts.constant->count() == 1;
    return node ? (isKnown || node->is("Shape")) && node->bodies().empty() && !model.calledBy(*node) : isKnown;
}

} // namespace

Chips::Chips(const Model& model, const Details& details, const std::set<ValueId>& opened)
    : hidesArithmetic_(!details.shapeArithmetic),
      quantised_(details.quantisers ? nullptr : std::make_shared<std::unordered_set<ValueId>>(quantisedIn(model))) {
    std::unordered_set<ValueId> drawn;
    for (const NodeId id : behind(model, {std::from_range, opened}))
        drawn.insert(model[id].output(0));
    drawn_ = std::make_shared<std::unordered_set<ValueId>>(std::move(drawn));
}

Chips::Chips(std::unordered_set<ValueId> drawn)
    : hidesArithmetic_(true), drawn_(std::make_shared<std::unordered_set<ValueId>>(std::move(drawn))) {}

bool Chips::hides(const Model& model, ValueId id) const {
    return id &&
           ((hidesArithmetic_ && model[id].outputCount == 0 && isShapeArithmetic(model, id)) ||
            (quantised_ && quantised_->contains(id))) &&
           !(drawn_ && drawn_->contains(id));
}

ValueId Chips::sourceOf(const Model& model, ValueId id) const {
    while (hides(model, id))
        id = quantised_ && quantised_->contains(id) ? model.producerOf(id)->input(0) : ValueId();
    return id && !model[id].isStoredConstant() ? id : ValueId();
}

std::vector<NodeId> Chips::behind(const Model& model, std::vector<ValueId> values) const {
    std::vector<NodeId> nodes;
    for (std::unordered_set<ValueId> seen; !values.empty();) {
        const ValueId id = values.back();
        values.pop_back();
        if (model.has(id) && model[id].producer && hides(model, id) && seen.insert(id).second)
            values.append_range(model[nodes.emplace_back(model[id].producer)].inputs);
    }
    return nodes;
}

std::string Chips::textOf(const Model& model, ValueId id) {
    const Facts& facts = model[id].facts;
    if (const Node* node = quantiserOf(model, id)) {
        const Value& codes = model[node->input(0)];
        return nameOf(codes.facts.type) + " " +
               (codes.stored ? codes.stored->summary() : "· " + model[node->input(1)].stored->summary());
    }
    if (!facts.elements)
        return facts.constant ? facts.constant->summary() : "[…]";
    constexpr std::size_t listed = 8;
    const auto element = [](const Dim& dim) { return dim == INT64_MAX ? "max" : dim.text(); };
    const std::string elements = joined(*facts.elements | std::views::take(listed), ", ", element);
    return facts.rank() == 0 ? elements : "[" + elements + (facts.elements->size() > listed ? ", …]" : "]");
}

} // namespace fuselens
