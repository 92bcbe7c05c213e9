#include "core/fuse/fusions/parts/scaling.h"

#include "core/model/operators/evaluation.h"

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

/// The largest shift divided by its gain, which is the shift in units of the input.
double largestShift(const Scaling& scaling) {
    double reach = 0;
    for (const auto [gain, shift] : std::views::zip(scaling.gains, scaling.shifts))
        reach = std::max(reach, gain == 0 ? 0 : std::abs(shift / gain));
    return reach;
}

/// Weights of up to this many bytes may be duplicated to save a node.
constexpr std::int64_t smallWeights = 4096;

bool hasOutputsFirst(const Node& node) {
    return node.is("Conv") || (node.is("Gemm") && node.integer("transB", 0) != 0);
}

/// The gains of the output channels in the order of the weights, and how many consecutive weights share one gain.
std::pair<std::vector<double>, std::int64_t> gainsByWeight(const Node& node, const Tensor& weights,
                                                           const std::vector<double>& gains) {
    if (!node.is("ConvTranspose"))
        return {gains, hasOutputsFirst(node) ? weights.count() / weights.dims[0] : 1};
    // A ConvTranspose's weights have the input channels first, each with the output channels of its own group.
    const std::int64_t perGroup = weights.dims[0] / node.integer("group", 1);
    std::vector<double> table;
    for (std::int64_t input = 0; input < weights.dims[0]; ++input)
        table.append_range(gains | std::views::drop(input / perGroup * weights.dims[1]) |
                           std::views::take(weights.dims[1]));
    return {table, weights.count() / std::ssize(table)};
}

std::vector<double> scaledBiases(std::vector<double> biases, const Scaling& scaling) {
    for (auto [bias, gain, shift] : std::views::zip(biases, scaling.gains, scaling.shifts))
        bias = bias * gain + shift;
    return biases;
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
        } else if (!site.model.isPassThrough(node)) {
            objection = node.is("BatchNormalization") ? applyNorm(scaling, site, use.node, channels)
                                                      : applyArithmetic(scaling, site, use, channels);
            if (objection)
                return std::unexpected(*objection);
            reach = std::max(reach, largestShift(scaling));
            ++scaling.steps;
        }
    }
    const auto isFinite = [](double number) { return std::isfinite(number); };
    if (!std::ranges::all_of(scaling.gains, isFinite) || !std::ranges::all_of(scaling.shifts, isFinite))
        return std::unexpected(no(site[to], "a scale or shift of {} is not finite", site.name(to)));
    // Adding a large number and subtracting it again is a known way to round.
    if (reach > 1000 * (1 + largestShift(scaling)))
        return std::unexpected(
            no(site[to], "large shifts cancel on the way to {}, and their rounding may be meant", site.name(to)));
    return scaling;
}

Operand Scaling::asBatchNorm(Rewrite& r, const Pattern& x) const {
    const auto vector = [&](const std::vector<double>& numbers) {
        return r.constant(Tensor::of(r.facts(x).type, {std::ssize(numbers)}, numbers));
    };
    // This variance and the default epsilon add up to 1.
    return r.make("BatchNormalization", {x, vector(gains), vector(shifts), vector(std::vector(gains.size(), 0.0)),
                                         vector(std::vector(gains.size(), 1 - 1e-5))});
}

Operand perChannel(Rewrite& r, const Numbers& numbers, std::size_t axis, std::size_t rank) {
    const ElementType type = r.model[r.result].facts.type;
    if (std::ranges::count(numbers, numbers.front()) == std::ssize(numbers))
        return r.constant(Tensor::of(type, {}, {numbers.front()}));
    Integers dims(rank - axis, 1);
    dims.front() = std::ssize(numbers);
    return r.constant(Tensor::of(type, dims, numbers));
}

Condition Layer::isPlain(const Pattern& node) const {
    const auto fitTogether = [*this, node](const Site& site) -> MaybeObjection {
        const Tensor& kernel = *site.facts(weights).constant;
        const std::int64_t groups = site.node(node).integer("group", 1);
        const bool convolves = site.has(conv) || site.has(convolution);
        if (convolves ? kernel.dims.size() < 3 : kernel.dims.size() != 2)
            return no(site[weights], "the weights {} have rank {}", site.name(weights), kernel.dims.size());
        if (kernel.count() == 0 || groups < 1 || kernel.dims[0] % groups != 0)
            return no(site[weights], "the weights {} are empty, or do not fit the groups", site.name(weights));
        if (site.facts(node).rank().value_or(0) < (site.has(matMul) ? 1 : 2))
            return unknown(site[x], "the shape of {} is not known", site.name(x));
        const Dim count = channels(site, node).count;
        if (!site.has(bias) || site.shape(bias) == Shape{count} ||
            (!convolves && (product(site.shape(bias)) == 1 || site.shape(bias) == Shape{1, count})))
            return {};
        return no(site[bias], "the bias {} must have one element for each channel", site.name(bias));
    };
    return allOf({isFloat(weights), isReadable(weights), isReadable(bias), fitTogether});
}

MaybeObjection Layer::copiesNoWeights(const Site& site, const Scaling& scaling) const {
    const Value& own = site.model[site[weights]];
    if (!scaling.hasGains() || own.facts.constant->byteCount() <= smallWeights)
        return {};
    if (own.isStoredConstant() && own.outputCount == 0 && !site.model.hasMoreUsesThan(site[weights], 1))
        return {};
    return no(site[weights], "the weights {} are shared, so they would be stored twice", site.name(weights));
}

Channels Layer::channels(const Site& site, const Pattern& node) const {
    const Integers& dims = site.facts(weights).constant->dims;
    return {site.has(matMul) ? site.shape(node).size() - 1 : 1,
            hasOutputsFirst(site.node(node)) ? dims[0] : dims[1] * site.node(node).integer("group", 1)};
}

std::vector<double> Layer::biases(const Site& site, const Pattern& node) const {
    std::vector<double> numbers = site.has(bias) ? site.facts(bias).constant->numbers() : std::vector{0.0};
    numbers.resize(channels(site, node).count, numbers.front());
    for (double& number : numbers)
        number *= site.node(node).real("beta", 1);
    return numbers;
}

/// Only float16 has so small a range that the weights themselves must be read.
MaybeObjection Layer::staysInRange(const Site& site, const std::vector<double>& gains, std::int64_t run,
                                   const std::vector<double>& biases) const {
    const Tensor& kernel = *site.facts(weights).constant;
    std::vector<double> peaks(gains.size(), kernel.type == ElementType::Float16 ? 0 : 1);
    constexpr std::int64_t piece = 1 << 16;
    for (std::int64_t index = 0; kernel.type == ElementType::Float16 && index < kernel.count();)
        for (const double weight :
             Tensor{kernel.type, {}, kernel.bytes(2 * index, 2 * std::min(piece, kernel.count() - index))}.numbers()) {
            double& peak = peaks[index++ / run % gains.size()];
            peak = std::max(peak, std::abs(weight));
        }
    const auto fits = [&](double peak, double gain) { return keepsRange(kernel.type, {peak * gain}); };
    // A bias may underflow, but not overflow.
    if (std::ranges::equal(peaks, gains, fits) &&
        keepsRange(kernel.type, {1, std::ranges::max(biases), std::ranges::min(biases)}))
        return {};
    return no(site[weights], "folding would take the weights or the bias out of the range of {}", nameOf(kernel.type));
}

std::expected<Scaling, Objection> Layer::scalingAfter(const Site& site, const Pattern& node, const Pattern& end) const {
    auto scaling = Scaling::between(site, node, end, channels(site, node));
    if (!scaling)
        return scaling;
    const auto [gains, run] = gainsByWeight(site.node(node), *site.facts(weights).constant, scaling->gains);
    if (const MaybeObjection objection = staysInRange(site, gains, run, scaledBiases(biases(site, node), *scaling)))
        return std::unexpected(*objection);
    return scaling;
}

Operand Layer::withScaling(Rewrite& r, const Pattern& node, const Scaling& scaling) const {
    const TensorPtr& kernel = r.facts(weights).constant;
    Sketch layer = Sketch::of(r.node(node));
    if (const auto [gains, run] = gainsByWeight(layer.node, *kernel, scaling.gains); scaling.hasGains())
        layer.inputs[1] = r.constant(Tensor::scaled(kernel, gains, run));
    if (!r.has(bias) && !scaling.hasShifts())
        return r.makeNode(layer.node, layer.inputs);
    const std::vector<double> numbers = scaledBiases(biases(r, node), scaling);
    const Operand added = r.constant(Tensor::of(kernel->type, {std::ssize(numbers)}, numbers));
    if (r.has(matMul) && r.facts(x).rank() == 2)
        return r.make("Gemm", {x, layer.inputs[1], added});
    if (r.has(matMul))
        return r.make("Add", {r.makeNode(layer.node, layer.inputs), added});
    std::erase_if(layer.node.attributes, [](const Attribute& attribute) { return attribute.name == "beta"; });
    return r.makeNode(layer.node, {x, layer.inputs[1], added});
}

} // namespace fuselens::patterns
