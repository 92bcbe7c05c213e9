// Writes a Conv over one axis as a Conv over a picture of one row, for which a runtime has better kernels.
#include "core/fuse/fusions/parts/convolution.h"
#include "core/fuse/fusions/parts/fusion_file.h"
#include "core/fuse/fusions/parts/scaling.h"

namespace fuselens::fusions {
namespace {

/// The kernels work on blocks of up to 16 channels, and take the input's channels four at a time.
bool fillsBlocks(std::int64_t filters, std::int64_t channelsPerGroup, std::int64_t groups) {
    if (groups == 1)
        return filters >= 16 && channelsPerGroup >= 16 && channelsPerGroup % 4 == 0;
    if (channelsPerGroup == 1)
        return filters == groups && groups >= 16 && groups % 4 == 0;
    return channelsPerGroup % 16 == 0 && filters / groups % 16 == 0;
}

const BuiltIn<Fusion> conv2dFusion([] -> Fusion {
    const Layer layer;
    const auto settings = [=](const Site& site) { return ConvSettings::of(site, layer.conv); };
    const auto hasEnoughChannels = [=](const Site& site) -> MaybeObjection {
        const auto dims = site.facts(layer.weights).sizes();
        const std::int64_t groups = site.node(layer.conv).integer("group", 1);
        if (dims && groups > 0 && fillsBlocks((*dims)[0], (*dims)[1], groups))
            return {};
        return no(site.result, "the channels of {} do not fill blocks of 16", site.nodeName(layer.conv));
    };
    return {.name = "conv-2d",
            .phase = Phase::Tuning,
            .formula = "a Conv over one axis",
            .becomes = "a Conv over two, of which the first has size 1",
            .avoids = "conv_over_one_axis",
            .pattern = layer.conv,
            .given = {hasRank(layer.weights, 3), hasType(layer.weights, {ElementType::Float32}), hasEnoughChannels},
            .where = {layer.isPlain(layer.conv), succeeds(settings), isReadOnlyHere(layer.weights)},
            .replacement = [=](Rewrite& r) {
                const auto [strides, dilations, pads, groups] = *settings(r);
                const TensorPtr& weights = r.facts(layer.weights).constant;
                const Integers& dims = weights->dims;
                // Many groups keep all threads busy, and a long kernel outweighs the change of layout.
                if (groups < 8 || dims[2] < 9)
                    r.form = "conv_over_one_row";
                const Attribute row{"axes", Integers{2}};
                const Operand picture = r.makeWithLists({{"Unsqueeze"}, {layer.x}}, {row});
                const Operand result =
                    ConvSettings{{1, strides[0]}, {1, dilations[0]}, {0, pads[0], 0, pads[1]}, groups}.make(
                        r, layer.conv,
                        {picture, r.constant(weights->reshaped({dims[0], dims[1], 1, dims[2]})), layer.bias});
                return r.makeWithLists({{"Squeeze"}, {result}}, {row});
            }};
});

} // namespace
} // namespace fuselens::fusions
