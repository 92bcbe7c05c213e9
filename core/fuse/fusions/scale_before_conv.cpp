// Folds constant scales and shifts into the weights and bias of the Conv after them.
#include "core/fuse/fusions/parts/fusion_file.h"
#include "core/fuse/fusions/parts/scaling.h"

#include <numeric>

namespace fuselens::fusions {
namespace {

/// The effect on a Conv's weights and bias of scaling its input.
struct FoldedInput {
    /// For each filter, the gains of the input channels of its group.
    std::vector<double> gains;
    /// The number of weights of one filter for one channel.
    std::int64_t run = 0;
    std::vector<double> biases;

    FoldedInput(const Site& site, const Layer& layer, const Scaling& scaling) : biases(layer.biases(site, layer.conv)) {
        const Tensor& kernel = *site.facts(layer.weights).constant;
        const std::int64_t filtersPerGroup = kernel.dims[0] / site.node(layer.conv).integer("group", 1);
        const std::vector<double> weights = scaling.hasShifts() ? kernel.numbers() : std::vector<double>();
        run = kernel.count() / (kernel.dims[0] * kernel.dims[1]);
        for (std::int64_t pair = 0; pair < kernel.dims[0] * kernel.dims[1]; ++pair) {
            const std::int64_t filter = pair / kernel.dims[1];
            const std::int64_t channel = filter / filtersPerGroup * kernel.dims[1] + pair % kernel.dims[1];
            gains.push_back(scaling.gains[channel]);
            if (!weights.empty())
                biases[filter] += scaling.shifts[channel] *
                                  std::reduce(weights.begin() + pair * run, weights.begin() + (pair + 1) * run);
        }
    }
};

const BuiltIn<Fusion> scaleBeforeConvFusion([] -> Fusion {
    const Pattern input = computed("x");
    const Layer layer{scaledAndShifted(input, 4)};
    const auto scaling = [=](const Site& site) {
        const std::int64_t perGroup = site.facts(layer.weights).constant->dims[1];
        return Scaling::between(site, input, layer.x, {1, perGroup * site.node(layer.conv).integer("group", 1)});
    };
    const auto shiftsNoPadding = [=](const Site& site) -> MaybeObjection {
        const Node& conv = site.node(layer.conv);
        if (!scaling(site)->hasShifts() || explicitPadding(conv, 0).transform([](const Integers& pads) {
                return std::ranges::count(pads, 0) == std::ssize(pads);
            }) == true)
            return {};
        return no(site.result, "{} pads its input, and a shift in its bias would reach the padding too",
                  site.nodeName(layer.conv));
    };
    const auto copiesNoWeights = [=](const Site& site) { return layer.copiesNoWeights(site, *scaling(site)); };
    const auto keepsRange = [=](const Site& site) {
        const auto [gains, run, biases] = FoldedInput(site, layer, *scaling(site));
        return layer.staysInRange(site, gains, run, biases);
    };
    return {.name = "scale-before-conv",
            .phase = Phase::Leftovers,
            .formula = "constant scales, shifts and batch norms before a Conv",
            .becomes = "that Conv, with other weights and bias",
            .pattern = layer.conv,
            .where = {layer.isPlain(layer.conv), isReadOnlyHere(layer.x), sameShape(input, layer.x), succeeds(scaling),
                      shiftsNoPadding, copiesNoWeights, keepsRange},
            .replacement = [=](Rewrite& r) {
                const auto [gains, run, biases] = FoldedInput(r, layer, *scaling(r));
                const TensorPtr& kernel = r.facts(layer.weights).constant;
                return r.make(
                    "Conv",
                    {input, scaling(r)->hasGains() ? r.constant(Tensor::scaled(kernel, gains, run)) : layer.weights,
                     scaling(r)->hasShifts() ? r.constant(Tensor::of(kernel->type, {std::ssize(biases)}, biases))
                                             : layer.bias},
                    r.node(layer.conv).attributes);
            }};
});

} // namespace
} // namespace fuselens::fusions
