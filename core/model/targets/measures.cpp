#include "core/model/targets/measures.h"

#include "core/base/error.h"

#include <algorithm>
#include <ranges>

namespace fuselens {
namespace {

/// A user's rule may leave out any input, and know no shape.
std::optional<Shape> shapeAt(const Target::Inputs& inputs, std::size_t index) {
    return index < inputs.size() && inputs[index] ? inputs[index]->shape : std::nullopt;
}

std::optional<Dim> lastSizeOf(const std::optional<Shape>& shape) {
    return shape && !shape->empty() ? std::optional(shape->back()) : std::nullopt;
}

std::optional<Dim> elementsOfInput(const Node& /*node*/, const Target::Inputs& inputs) {
    return shapeAt(inputs, 0).transform([](const Shape& shape) { return product(shape); });
}

std::optional<Dim> widthOfInput(const Node& /*node*/, const Target::Inputs& inputs) {
    return lastSizeOf(shapeAt(inputs, 0));
}

std::optional<Dim> channelsPerGroup(const Node& node, const Target::Inputs& inputs) {
    const std::int64_t channels = lastSizeOf(shapeAt(inputs, 1)).and_then(&Dim::value).value_or(0) /
                                  std::max<std::int64_t>(node.integer("groups", 1), 1);
    return channels > 0 ? std::optional<Dim>(channels) : std::nullopt;
}

/// 1 if a norm has one scale and bias per normalised element, and 3 if both have one shape of rank 3.
std::optional<Dim> rankOfNormWeights(const Node& node, const Target::Inputs& inputs) {
    const std::int64_t axes = -node.integer("axis", -1);
    const auto x = shapeAt(inputs, 0);
    const Shape scale = shapeAt(inputs, 1).value_or(Shape());
    const Shape bias = inputs.size() > 2 && inputs[2] ? inputs[2]->shape.value_or(Shape()) : scale;
    const auto isPlain = [&](const Shape& shape) {
        return axes > 0 && std::ssize(shape) >= axes && product({shape.begin(), shape.end() - axes}) == 1 &&
               std::ranges::none_of(std::views::iota(1Z, axes + 1), [&](std::int64_t back) {
                   return shape.end()[-back] == 1 && (!x || std::ssize(*x) < back || x->end()[-back] != 1);
               });
    };
    if (isPlain(scale) && isPlain(bias))
        return 1;
    const bool isPerRow = axes == 1 && x && x->size() == 3 && scale.size() == 3 && scale[2] != 1 && bias == scale;
    return isPerRow ? std::optional<Dim>(3) : std::nullopt;
}

} // namespace

decltype(Target::Limit::measure) measureNamed(const std::string& name) {
    static const std::map<std::string, decltype(Target::Limit::measure)> measures{
        {"elements", elementsOfInput},
        {"width", widthOfInput},
        {"channels_per_group", channelsPerGroup},
        {"rank_of_norm_weights", rankOfNormWeights}};
    if (!measures.contains(name))
        throw Error("there is no measure {}", quote(name));
    return measures.at(name);
}

} // namespace fuselens
