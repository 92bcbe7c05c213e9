#include "core/fuse/fusions/parts/scaling.h"

#include <algorithm>
#include <cmath>

namespace fuselens::patterns {
namespace {

using Numbers = std::vector<double>;

/// The number that a constant gives each channel of a tensor of this rank. Nothing if it varies along another axis.
std::optional<Numbers> numbersFor(const Facts& facts, Channels channels, std::size_t rank) {
    const TensorPtr& tensor = facts.constant;
    if (!tensor || !tensor->isReadable() || tensor->dims.size() > rank)
        return {};
    if (tensor->count() == 1)
        return Numbers(channels.count, tensor->numbers().front());
    const std::size_t fromEnd = rank - channels.axis;
    const bool fits = tensor->count() == channels.count && fromEnd <= tensor->dims.size() &&
                      tensor->dims[tensor->dims.size() - fromEnd] == channels.count;
    return fits ? std::optional(tensor->numbers()) : std::nullopt;
}

MaybeObjection applyNorm(Scaling& scaling, const Site& site, NodeId id, Channels channels) {
    const Node& node = site.model[id];
    if (node.integer("training_mode", 0) != 0 || node.outputs.size() > 1)
        return no(node.outputs.front(), "{} is in training mode", site.name(id));
    if (channels.axis != 1)
        return no(node.outputs.front(), "{} works along axis 1, and the channels are axis {}", site.name(id),
                  channels.axis);
    std::vector<Numbers> vectors;
    for (const ValueId input : node.inputs | std::views::drop(1)) {
        const Facts& facts = site.model[input].facts;
        if (facts.shape != Shape{channels.count})
            return no(input, "{} must have one element for each channel", site.name(input));
        if (!facts.constant || !facts.constant->isReadable())
            return no(input, "{} cannot be read", site.name(input));
        vectors.push_back(facts.constant->numbers());
    }
    for (auto [gain, shift, scale, bias, mean, variance] :
         std::views::zip(scaling.gains, scaling.shifts, vectors[0], vectors[1], vectors[2], vectors[3])) {
        const double factor = scale / std::sqrt(variance + node.real("epsilon", 1e-5));
        gain *= factor;
        shift = (shift - mean) * factor + bias;
    }
    return {};
}

MaybeObjection applyArithmetic(Scaling& scaling, const Site& site, Use use, Channels channels) {
    const Node& node = site.model[use.node];
    const ValueId operand = node.input(1 - use.input);
    const auto numbers = operand ? numbersFor(site.model[operand].facts, channels,
                                              site.model[node.inputs[use.input]].facts.shape->size())
                                 : Numbers(channels.count, -1);
    if (!numbers)
        return no(operand, "{} is {}, and must be one readable number, or one for each of the {} channels on axis {}",
                  site.name(operand), site.model[operand].facts.text(), channels.count, channels.axis);
    for (auto [gain, shift, number] : std::views::zip(scaling.gains, scaling.shifts, *numbers)) {
        double factor = node.is("Div") ? 1 / number : number;
        double addend = 0;
        if (node.is("Add") || node.is("Sub")) {
            factor = node.is("Sub") && use.input == 1 ? -1 : 1;
            addend = node.is("Sub") && use.input == 0 ? -number : number;
        }
        gain *= factor;
        shift = shift * factor + addend;
    }
    return {};
}

/// Where the channels are in another shape of the same elements.
std::optional<std::size_t> axisAfterReshape(const Shape& from, const Shape& to, Channels channels) {
    const Dim before = product(Shape(from.begin(), from.begin() + channels.axis));
    for (std::size_t axis = 0; axis < to.size(); ++axis)
        if (to[axis] == channels.count && product(Shape(to.begin(), to.begin() + axis)) == before)
            return axis;
    return {};
}

/// How far the shifts are from 0, in units of the input.
double reachOf(const Scaling& scaling) {
    double reach = 0;
    for (const auto [gain, shift] : std::views::zip(scaling.gains, scaling.shifts))
        reach = std::max(reach, gain == 0 ? 0 : std::abs(shift / gain));
    return reach;
}

} // namespace

std::vector<Pattern> scalingSteps(const Pattern& x) {
    return {
        constant("scale") * x,
        constant("shift") + x,
        x / constant("divisor"),
        x - constant("shift"),
        constant("shift") - x,
        op("Neg", {x}),
        op("BatchNormalization", {x, constant("scale"), constant("shift"), constant("mean"), constant("variance")})};
}

Pattern scaledAndShifted(const Pattern& x, int limit) {
    return oneOf(scalingSteps(repeated(x, limit - 1, scalingSteps)));
}

std::expected<Scaling, Objection> Scaling::between(const Site& site, const Pattern& from, const Pattern& to,
                                                   Channels channels) {
    Scaling scaling{Numbers(channels.count, 1), Numbers(channels.count)};
    double reach = 0;
    for (const Use use : site.path(site[from], site[to])) {
        const Node& node = site.model[use.node];
        const ValueId input = node.inputs[use.input];
        const auto& shape = site.model[node.outputs.front()].facts.shape;
        MaybeObjection objection =
            scaling.steps > 0 || input != site[from] ? isReadOnlyHere(site, input, false) : MaybeObjection();
        if (!shape || !site.model[input].facts.shape)
            return std::unexpected(unknown(input, "the shape of {} is not known", site.name(input)));
        if (objection)
            return std::unexpected(*objection);
        if (site.model.operatorOf(node).has(trait::keepsOrder)) {
            const auto axis = axisAfterReshape(*site.model[input].facts.shape, *shape, channels);
            if (!axis)
                return std::unexpected(no(input, "{} mixes the channels with another axis", site.name(use.node)));
            channels.axis = *axis;
        } else if (!site.model.passesOn(node)) {
            objection = node.is("BatchNormalization") ? applyNorm(scaling, site, use.node, channels)
                                                      : applyArithmetic(scaling, site, use, channels);
            if (objection)
                return std::unexpected(*objection);
            reach = std::max(reach, reachOf(scaling));
            ++scaling.steps;
        }
    }
    const auto isFinite = [](double number) { return std::isfinite(number); };
    if (!std::ranges::all_of(scaling.gains, isFinite) || !std::ranges::all_of(scaling.shifts, isFinite))
        return std::unexpected(no(site[to], "a scale or shift of {} is not finite", site.name(to)));
    // Adding a large number and taking it away again is a way to round.
    if (reach > 1000 * (1 + reachOf(scaling)))
        return std::unexpected(
            no(site[to], "large shifts cancel on the way to {}, and their rounding may be meant", site.name(to)));
    return scaling;
}

bool Scaling::hasGains() const {
    return std::ranges::count(gains, 1) < std::ssize(gains);
}

bool Scaling::hasShifts() const {
    return std::ranges::count(shifts, 0) < std::ssize(shifts);
}

Operand perChannel(Rewrite& r, const Numbers& numbers, std::size_t axis, std::size_t rank) {
    const ElementType type = r.model[r.result].facts.type;
    if (std::ranges::count(numbers, numbers.front()) == std::ssize(numbers))
        return r.constant(Tensor::of(type, {}, {numbers.front()}));
    Integers dims(rank - axis, 1);
    dims.front() = std::ssize(numbers);
    return r.constant(Tensor::of(type, dims, numbers));
}

} // namespace fuselens::patterns
