#include "core/model/operators/shape_rules.h"

#include "core/model/operators/coverage.h"
#include "core/model/operators/evaluation.h"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <stdexcept>
#include <utility>

namespace fuselens {
namespace shapes {

const Facts& Call::in(std::size_t input) const {
    static const Facts unknown;
    return has(input) ? *inputs[input] : unknown;
}

std::optional<std::vector<Dim>> Call::list(std::string_view attribute, std::size_t input) const {
    if (const auto* integers = node.find<Integers>(attribute))
        return std::vector<Dim>(std::from_range, *integers);
    return has(input) ? in(input).elements : std::vector<Dim>();
}

std::optional<Integers> Call::axes() const {
    return axesOf(node, has(1) ? inputs[1] : nullptr);
}

std::size_t axisIndex(std::int64_t axis, std::size_t rank) {
    const auto index = static_cast<std::size_t>(axis) + (axis < 0 ? rank : 0);
    if (index >= rank)
        throw std::out_of_range("axis");
    return index;
}

Shape broadcastShapes(const Shape& a, const Shape& b) {
    if (a.size() < b.size())
        return broadcastShapes(b, a);
    Shape result = a;
    for (std::size_t i = 1; i <= b.size(); ++i)
        result[a.size() - i] = broadcast(a[a.size() - i], b[b.size() - i]);
    return result;
}

void likeInput(Call& call) {
    call.out() = {.type = call.in(0).type, .shape = call.in(0).shape};
}

} // namespace shapes

namespace {

/// Integers wrap around at run time. Sizes are taken to be small enough for the arithmetic that exporters do on them,
/// which has few factors and no huge ones.
bool mayWrap(ElementType type, const Dim& element) {
    if (const auto number = element.value())
        return type == ElementType::Int32 && !std::in_range<std::int32_t>(*number);
    const int bits = bitsOf(type);
    return type != ElementType::Bool &&
           (element.magnitudeAt(1) > std::exp2(bits / 2) || element.magnitudeAt(32) >= std::exp2(bits - 1));
}

/// Data that disagrees with its shape comes from an invalid model, and nothing may rely on it.
void dropInvalidData(Facts& facts) {
    const auto count = facts.sizes().and_then(elementCount);
    if (facts.elements && (count != std::ssize(*facts.elements) || count > Facts::elementLimit))
        facts.elements.reset();
    if (facts.rank() > Facts::rankLimit)
        facts = {.type = facts.type};
    if (facts.shape)
        for (Dim& size : *facts.shape)
            size = size.value().value_or(0) < 0 ? Dim::unknownSize() : size.withLowerBound(0);
    if (facts.elements)
        for (Dim& element : *facts.elements)
            if (mayWrap(facts.type, element))
                element = Dim::unknownInteger();
}

/// Follows symbolic elements through an operator that only moves them. Exporters compute a Pad's pads in this way.
void evaluateRearrangement(const Operator& op, shapes::Call& call) {
    Facts& result = call.out();
    if (!isShapeType(result.type) || result.elements ||
        result.sizes().and_then(elementCount).value_or(INT64_MAX) > Facts::elementLimit)
        return;
    const Facts& data = call.in(0);
    if (!data.elements || !op.has(trait::permutes | trait::copiesElements))
        return;
    // Moving the elements' positions tells where each one goes.
    const Facts positions = Facts::of(
        Tensor::of({std::from_range, std::views::iota(0Z, std::ssize(*data.elements))})->reshaped(*data.sizes()));
    call.inputs.front() = &positions;
    if (const TensorPtr moved =
            evaluate(op, call.node, call.inputs, {.type = ElementType::Int64, .shape = result.shape}))
        result.elements.emplace(std::from_range, moved->integers() | std::views::transform([&](std::int64_t at) {
                                                     return data.elements->at(at);
                                                 }));
    call.inputs.front() = &data;
}

} // namespace

std::optional<Integers> axesOf(const Node& node, const Facts* axesInput) {
    if (const auto* axes = node.find<Integers>("axes"))
        return *axes;
    return axesInput ? axesInput->integers() : Integers();
}

std::optional<std::size_t> inputOfList(const Node& node, std::string_view name) {
    if (node.is("Slice")) {
        constexpr std::array<std::string_view, 5> inputs{"data", "starts", "ends", "axes", "steps"};
        return node.opset >= 10 ? std::optional<std::size_t>(std::ranges::find(inputs, name) - inputs.begin())
                                : std::nullopt;
    }
    int since = node.is("Pad") ? 11 : 13;
    if (node.op.starts_with("Reduce") && !node.is("ReduceSum"))
        since = 18;
    return node.opset >= since ? std::optional(1UZ) : std::nullopt;
}

std::optional<Integers> listOf(const Model& model, const Node& node, std::string_view name) {
    if (const auto* list = node.find<Integers>(name))
        return *list;
    const ValueId input = node.input(inputOfList(node, name).value_or(SIZE_MAX));
    return input ? model[input].facts.integers() : Integers();
}

std::optional<Integers> explicitPadding(const Node& node, std::size_t count) {
    const std::string mode = node.text("auto_pad", "");
    if (mode.starts_with("SAME"))
        return {};
    Integers pads = node.find<Integers>("pads") && mode != "VALID" ? *node.find<Integers>("pads") : Integers();
    pads.resize(std::max(pads.size(), count));
    return pads;
}

std::vector<Facts> inferWithin(const Node& call, const std::vector<const Facts*>& inputs) {
    const Definition& definition = *call.definition;
    std::vector<Facts> places;
    for (const Facts* input : inputs)
        places.push_back(input ? *input : Facts());
    places.resize(definition.inputs.size());
    for (const Node& step : definition.steps) {
        if (step.is("Constant")) {
            Attribute value = step.attributes.front();
            if (const auto* reference = std::get_if<Attribute::Reference>(&value.value))
                value = *std::ranges::find(call.attributes, reference->name, &Attribute::name);
            places.push_back(Facts::of(value.tensor()));
            continue;
        }
        std::vector<const Facts*> reads;
        for (const ValueId input : step.inputs)
            reads.push_back(input ? &places[input.index] : nullptr);
        places.append_range(inferNode(definition.operators->of(step), step, reads, step.outputs.size()));
    }
    return places;
}

std::vector<Facts> inferNode(const Operator& op, const Node& node, std::vector<const Facts*> inputs,
                             std::size_t outputCount) {
    shapes::Call call{node, std::move(inputs), std::vector<Facts>(outputCount)};
    if (node.hasReferences())
        return call.outputs;
    if (node.definition) {
        const std::vector<Facts> places = inferWithin(node, call.inputs);
        for (const auto [output, place] : std::views::zip(call.outputs, node.definition->outputs))
            output = places[place.index];
        return call.outputs;
    }
    try {
        // The rules assume the broadcasting that came with opset 7.
        if (op.shapeRule && (node.opset >= 7 || !node.domain.empty()))
            op.shapeRule(call);
        else
            shapes::inferWithLibonnx(call);
    } catch (const std::out_of_range&) {
        return std::vector<Facts>(outputCount);
    }
    const bool isCovered = node.domain.empty() || uncoveredPartOf(op, node, call.inputs).empty();
    for (Facts& output : call.outputs)
        if (isCovered)
            dropInvalidData(output);
        else
            output = {.type = output.type};
    if (outputCount == 1 && !call.inputs.empty())
        evaluateRearrangement(op, call);
    return std::move(call.outputs);
}

} // namespace fuselens
