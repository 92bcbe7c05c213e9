// Merges a Conv and the 1×1 Conv that directly follows it, where one Conv has less to compute than the two.
#include "core/fuse/fusions/parts/convolution.h"
#include "core/fuse/fusions/parts/fusion_file.h"
#include "core/fuse/fusions/parts/scaling.h"

namespace fuselens::fusions {
namespace {

/// The matrix `mix` times a matrix that is given by its elements, row after row.
std::vector<double> mixedRows(const Tensor& mix, const std::vector<double>& rows) {
    const std::int64_t width = std::ssize(rows) / mix.dims[1];
    std::vector<double> mixed(mix.dims[0] * width);
    for (const auto [index, weight] : std::views::enumerate(mix.numbers())) {
        const std::int64_t to = index / mix.dims[1] * width;
        const std::int64_t from = index % mix.dims[1] * width;
        for (std::int64_t column = 0; column < width; ++column)
            mixed[to + column] += weight * rows[from + column];
    }
    return mixed;
}

const BuiltIn<Fusion> convsInARowFusion([] -> Fusion {
    const Layer first;
    const Layer second{first.conv};
    const auto isCheaperMerged = [=](const Site& site) -> MaybeObjection {
        constexpr double mostProducts = 1e9; // for computing the merged weights
        const Tensor& weights = *site.facts(first.weights).constant;
        const Tensor& mix = *site.facts(second.weights).constant;
        const auto settings = ConvSettings::of(site, second.conv);
        if (!settings || settings->group != 1 || site.node(first.conv).integer("group", 1) != 1 ||
            mix.count() != mix.dims[0] * weights.dims[0] || mix.dims[1] != weights.dims[0] ||
            std::ranges::max(settings->strides) > 1 || std::ranges::max(settings->pads) > 0)
            return no(site.result, "{} must be a plain 1×1 Conv, and neither may have groups",
                      site.nodeName(second.conv));
        const double products = static_cast<double>(weights.count()) * static_cast<double>(mix.dims[0]);
        if (products > mostProducts ||
            products / static_cast<double>(weights.dims[0]) > 0.9 * static_cast<double>(weights.count() + mix.count()))
            return no(site.result, "merging {} would not save enough", site.nodeName(second.conv));
        return {};
    };
    return {.name = "convs-in-a-row",
            .phase = Phase::Leftovers,
            .formula = "a Conv, and a 1×1 Conv with nothing between them",
            .becomes = "one Conv, if that has fewer weights",
            .pattern = second.conv,
            .where = {hasType(first.weights, {ElementType::Float32}), first.isPlain(first.conv),
                      second.isPlain(second.conv), isCheaperMerged, isReadOnlyHere(first.conv),
                      isReadOnlyHere(first.weights)},
            .replacement = [=](Rewrite& r) {
                const TensorPtr weights = r.facts(first.weights).constant;
                const TensorPtr mix = r.facts(second.weights).constant;
                Integers dims = weights->dims;
                dims[0] = mix->dims[0];
                const TensorPtr merged = Tensor::computed(mix->type, dims, {weights, mix}, [=] {
                    return Tensor::of(mix->type, dims, mixedRows(*mix, weights->numbers()))->bytes();
                });
                std::vector<double> biases = mixedRows(*mix, first.biases(r, first.conv));
                std::ranges::transform(biases, second.biases(r, second.conv), biases.begin(), std::plus());
                return r.make("Conv",
                              {first.x, r.constant(merged), r.constant(Tensor::of(mix->type, {dims[0]}, biases))},
                              r.node(first.conv).attributes);
            }};
});

} // namespace
} // namespace fuselens::fusions
