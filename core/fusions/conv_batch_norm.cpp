#include "core/fusions/parts/fusion_file.h"
#include "core/operators/evaluation.h"

#include <algorithm>
#include <cmath>

namespace fuselens::fusions {
namespace {

struct BatchNorm {
    Pattern scale = constant("scale");
    Pattern shift = constant("shift");
    Pattern mean = constant("mean");
    Pattern variance = constant("variance");
    Pattern x = value("x");
    Pattern weights = constant("weights");
    Pattern bias = constant("bias");
    Pattern conv = op("Conv", {x, weights, optional(bias)});
    Pattern norm = op("BatchNormalization", {conv, scale, shift, mean, variance});
};

/// What each filter is multiplied by, and its new bias.
struct Folded {
    std::vector<double> gains;
    std::vector<double> shifts;

    Folded(const Site& site, const BatchNorm& n) {
        const auto numbers = [&](const Pattern& vector) { return site.facts(vector).constant->numbers(); };
        gains = numbers(n.scale);
        shifts = site.has(n.bias) ? numbers(n.bias) : std::vector<double>(gains.size());
        for (auto [gain, shift, own, mean, variance] :
             std::views::zip(gains, shifts, numbers(n.shift), numbers(n.mean), numbers(n.variance))) {
            gain /= std::sqrt(variance + site.node(n.norm).real("epsilon", 1e-5));
            shift = (shift - mean) * gain + own;
        }
    }
};

/// Only float16 is narrow enough that the weights themselves must be read.
MaybeObjection staysInRange(const Site& site, const BatchNorm& n) {
    const auto [gains, shifts] = Folded(site, n);
    const Tensor& kernel = *site.facts(n.weights).constant;
    const std::uint64_t filterBytes = kernel.byteCount() / gains.size();
    for (const auto [filter, gain] : std::views::enumerate(gains)) {
        std::vector<double> weights;
        if (kernel.type == ElementType::Float16)
            weights = Tensor{kernel.type, {}, kernel.bytes(filter * filterBytes, filterBytes)}.numbers();
        for (double& weight : weights)
            weight *= gain;
        // A bias may fade, but not overflow.
        if (!std::isfinite(gain) || !keepsRange(kernel.type, weights) || !keepsRange(kernel.type, {1, shifts[filter]}))
            return no(site[n.weights], "folding would take the weights or the bias of filter {} out of the range of {}",
                      filter, nameOf(kernel.type));
    }
    return {};
}

Condition arePerFilter(const std::vector<Pattern>& vectors, const Pattern& weights) {
    return [=](const Site& site) -> MaybeObjection {
        const Shape& kernel = site.shape(weights);
        for (const Pattern& vector : vectors) {
            if (site.has(vector) && (kernel.empty() || product(kernel) == 0 || site.shape(vector) != Shape{kernel[0]}))
                return no(site[vector], "the {} {} must have one element for each filter", vector->name,
                          site.name(vector));
            if (MaybeObjection objection = isReadable(vector)(site))
                return objection;
        }
        return {};
    };
}

Condition isForInference(const Pattern& norm) {
    return [=](const Site& site) {
        const bool trains = site.node(norm).integer("training_mode", 0) != 0 || site.node(norm).outputs.size() > 1;
        return trains ? no(site[norm], "{} is in training mode", site.name(site.nodeId(norm))) : MaybeObjection();
    };
}

const BuiltIn<Fusion> convBatchNormFusion([] -> Fusion {
    const BatchNorm n;
    return {.name = "conv-batch-norm",
            .turn = {Turn::Blocks, 1},
            .formula = "BatchNormalization(Conv(x))",
            .becomes = "Conv with the norm folded into its weights",
            .pattern = n.norm,
            .hallmarks = {n.conv, n.norm},
            .where = {isForInference(n.norm), isReadable(n.weights),
                      arePerFilter({n.bias, n.scale, n.shift, n.mean, n.variance}, n.weights), isReadOnlyHere(n.conv),
                      [=](const Site& site) { return staysInRange(site, n); }},
            .replacement = [=](Rewrite& r) {
                const auto [gains, shifts] = Folded(r, n);
                const TensorPtr& kernel = r.facts(n.weights).constant;
                return r.make("Conv",
                              {n.x, r.constant(Tensor::scaledByRow(kernel, gains)),
                               r.constant(Tensor::of(kernel->type, {std::ssize(shifts)}, shifts))},
                              r.node(n.conv).attributes);
            }};
});

} // namespace
} // namespace fuselens::fusions
