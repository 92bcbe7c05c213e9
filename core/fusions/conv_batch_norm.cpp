#include "core/fusions/catalogue.h"
#include "core/match/conditions.h"

#include <cmath>

namespace fuselens::fusions {
namespace {

using namespace patterns;

struct BatchNorm {
    Pattern scale = constant("scale");
    Pattern shift = constant("shift");
    Pattern mean = constant("mean");
    Pattern variance = constant("variance");
};

Condition arePerFilter(const std::vector<Pattern>& vectors, const Pattern& weights) {
    return [=](const Site& site) -> Verdict {
        const Shape& kernel = site.shape(weights);
        for (const Pattern& vector : vectors) {
            if (site.has(vector) && (kernel.empty() || product(kernel) == 0 || site.shape(vector) != Shape{kernel[0]}))
                return no(site[vector], "the {} {} must have one element for each filter", vector->name,
                          site.name(vector));
            if (Verdict verdict = isReadable(vector)(site))
                return verdict;
        }
        return {};
    };
}

Condition isForInference(const Pattern& norm) {
    return [=](const Site& site) {
        const bool trains = site.node(norm).integer("training_mode", 0) != 0 || site.node(norm).outputs.size() > 1;
        return trains ? no(site[norm], "{} is in training mode", site.name(site.nodeId(norm))) : Verdict();
    };
}

} // namespace

Fusion convBatchNorm() {
    const Pattern x = value("x");
    const Pattern weights = constant("weights");
    const Pattern bias = constant("bias");
    const Pattern conv = op("Conv", {x, weights, optional(bias)});
    const BatchNorm n;
    const Pattern norm = op("BatchNormalization", {conv, n.scale, n.shift, n.mean, n.variance});
    return {.name = "conv-batch-norm",
            .formula = "BatchNormalization(Conv(x))",
            .becomes = "Conv with the norm folded into its weights",
            .pattern = norm,
            .hallmarks = {conv, norm},
            .where = {isForInference(norm), isReadable(weights),
                      arePerFilter({bias, n.scale, n.shift, n.mean, n.variance}, weights), isReadOnlyHere(conv)},
            .replacement = [=](Rewrite& r) {
                const auto numbers = [&](const Pattern& vector) { return r.facts(vector).constant->numbers(); };
                std::vector<double> gains = numbers(n.scale);
                std::vector<double> shifts = r.has(bias) ? numbers(bias) : std::vector<double>(gains.size());
                for (auto [gain, shift, own, mean, variance] :
                     std::views::zip(gains, shifts, numbers(n.shift), numbers(n.mean), numbers(n.variance))) {
                    gain /= std::sqrt(variance + r.node(norm).real("epsilon", 1e-5));
                    shift = (shift - mean) * gain + own;
                }
                const TensorPtr& kernel = r.facts(weights).constant;
                return r.make(ops::conv,
                              {x, r.constant(Tensor::scaledByRow(kernel, gains)),
                               r.constant(Tensor::of(kernel->type, {std::ssize(shifts)}, shifts))},
                              r.node(conv).attributes);
            }};
}

} // namespace fuselens::fusions
