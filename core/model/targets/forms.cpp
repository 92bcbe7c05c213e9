#include "core/model/targets/forms.h"

#include "core/base/error.h"

#include <algorithm>
#include <ranges>

namespace fuselens {
namespace {

/// A user's rule may leave out any input, and know no shape.
std::optional<Shape> shapeAt(const Target::Inputs& inputs, std::size_t index) {
    return index < inputs.size() && inputs[index] ? inputs[index]->shape : std::nullopt;
}

/// Empty if the input is omitted, or its rank is not known.
Shape knownShape(const Target::Inputs& inputs, std::size_t index) {
    return shapeAt(inputs, index).value_or(Shape());
}

/// CUDA chooses its memory-efficient kernel if the number of queries is aligned, and that throws unless the number of
/// keys is. In float32, it is chosen only from 256 of either on.
bool hasAlignedBias(const Node& /*node*/, const Target::Inputs& inputs) {
    const Shape q = knownShape(inputs, 0);
    const Shape k = knownShape(inputs, 1);
    const Shape past = knownShape(inputs, 6);
    if (inputs.size() < 6 || !inputs[5] || q.size() != 3 || k.size() < 3)
        return true;
    const Dim& queries = q[1];
    const Dim keys = k.end()[-2] + (past.size() == 4 ? past[2] : Dim(0));
    const bool isFloat32 = inputs[0]->type == ElementType::Float32;
    if (queries.value() && (*queries.value() % (isFloat32 ? 16 : 8) != 0 ||
                            (isFloat32 && std::max(*queries.value(), keys.value().value_or(INT64_MAX)) < 256)))
        return true;
    return coincide(queries, keys) || exactQuotient(keys, 8);
}

bool hasWholeBias(const Node& node, const Target::Inputs& inputs) {
    const Shape q = knownShape(inputs, 0);
    const Shape bias = knownShape(inputs, 5);
    return q.empty() || bias.size() != 4 ||
           ((bias[0] != 1 || q[0] == 1) && (bias[1] != 1 || node.integer("num_heads", 0) == 1));
}

bool hasWholeSkip(const Node& /*node*/, const Target::Inputs& inputs) {
    const Shape x = knownShape(inputs, 0);
    const Shape skip = knownShape(inputs, 1);
    return x.empty() || skip.empty() ||
           std::ranges::equal(x, skip, [](const Dim& own, const Dim& other) { return other != 1 || own == 1; });
}

bool hasWholeBlocks(const Node& node, const Target::Inputs& /*inputs*/) {
    return node.integer("K", 0) % std::max(node.integer("block_size", 1), 1Z) == 0;
}

bool hasStatedZeroPoints(const Node& /*node*/, const Target::Inputs& inputs) {
    return inputs.empty() || !inputs[0] || inputs[0]->type != ElementType::UInt8 || (inputs.size() > 3 && inputs[3]);
}

/// Whether each axis that a Slice steps through backwards is taken as far as its first element.
bool slicesBackToTheStart(const Node& /*node*/, const Target::Inputs& inputs) {
    const auto numbersAt = [&](std::size_t index) {
        return index < inputs.size() && inputs[index] ? inputs[index]->integers().value_or(Integers()) : Integers();
    };
    const Integers ends = numbersAt(2);
    const Integers steps = numbersAt(4);
    return std::ranges::all_of(std::views::iota(0UZ, steps.size()), [&](std::size_t axis) {
        return steps[axis] > 0 || (axis < ends.size() && ends[axis] <= -INT32_MAX);
    });
}

bool hasFixedSizes(const Node& /*node*/, const Target::Inputs& inputs) {
    return Facts{.shape = knownShape(inputs, 0)}.sizes().has_value();
}

bool hasFixedAxis(const Node& node, const Target::Inputs& inputs) {
    const Shape x = knownShape(inputs, 0);
    const std::int64_t axis = node.integer("axis", node.opset < 13 ? 1 : -1);
    const std::int64_t index = axis < 0 ? axis + std::ssize(x) : axis;
    return index < 0 || index >= std::ssize(x) || x[index].value();
}

bool hasConstantScalesOrAllAxes(const Node& node, const Target::Inputs& inputs) {
    const auto* axes = node.find<Integers>("axes");
    return !axes || axes->size() >= knownShape(inputs, 0).size() || inputs.size() < 3 || !inputs[2] ||
           inputs[2]->constant;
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
    const Shape scale = knownShape(inputs, 1);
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

Restriction::Test formNamed(const std::string& name) {
    static const std::map<std::string, Restriction::Test> forms{
        {"aligned_bias", hasAlignedBias},
        {"whole_bias", hasWholeBias},
        {"back_to_the_start", slicesBackToTheStart},
        {"whole_skip", hasWholeSkip},
        {"whole_blocks", hasWholeBlocks},
        {"four_bits", [](const Node& node, const Target::Inputs& /*inputs*/) { return node.integer("bits", 4) == 4; }},
        {"stated_zero_points", hasStatedZeroPoints},
        {"fixed_sizes", hasFixedSizes},
        {"fixed_axis", hasFixedAxis},
        {"constant_scales_or_all_axes", hasConstantScalesOrAllAxes}};
    if (!forms.contains(name))
        throw Error("there is no form {}; there are {}", quote(name), joined(forms | std::views::keys, ", "));
    return forms.at(name);
}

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
