#include "core/fuse/fusions/parts/layer.h"

#include "core/model/operators/evaluation.h"

#include <algorithm>
#include <cmath>

namespace fuselens::patterns {
namespace {

/// A copy of this many bytes is worth a node less.
constexpr std::int64_t smallWeights = 4096;

bool hasOutputsFirst(const Node& node) {
    return node.is("Conv") || (node.is("Gemm") && node.integer("transB", 0) != 0);
}

/// The gains of the output channels as they lie in the weights, and how many weights in a row share one.
std::pair<std::vector<double>, std::int64_t> spread(const Node& node, const Tensor& weights,
                                                    const std::vector<double>& gains) {
    if (!node.is("ConvTranspose"))
        return {gains, hasOutputsFirst(node) ? weights.count() / weights.dims[0] : 1};
    // Its weights have the input channels first, each with the output channels of its own group.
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

MaybeObjection Layer::ownsWeights(const Site& site) const {
    const Value& own = site.model[site[weights]];
    if (own.facts.constant->byteCount() <= smallWeights)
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

/// Only float16 is narrow enough that the weights themselves must be read.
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
    // A bias may fade, but not overflow.
    if (std::ranges::equal(peaks, gains, fits) &&
        keepsRange(kernel.type, {1, std::ranges::max(biases), std::ranges::min(biases)}))
        return {};
    return no(site[weights], "folding would take the weights or the bias out of the range of {}", nameOf(kernel.type));
}

std::expected<Scaling, Objection> Layer::scalingAfter(const Site& site, const Pattern& node, const Pattern& end) const {
    auto scaling = Scaling::between(site, node, end, channels(site, node));
    if (!scaling)
        return scaling;
    const auto [gains, run] = spread(site.node(node), *site.facts(weights).constant, scaling->gains);
    if (const MaybeObjection objection = staysInRange(site, gains, run, scaledBiases(biases(site, node), *scaling)))
        return std::unexpected(*objection);
    return scaling;
}

Operand Layer::withScaling(Rewrite& r, const Pattern& node, const Scaling& scaling) const {
    const TensorPtr& kernel = r.facts(weights).constant;
    Sketch layer = Sketch::of(r.node(node));
    if (const auto [gains, run] = spread(layer.node, *kernel, scaling.gains); scaling.hasGains())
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
