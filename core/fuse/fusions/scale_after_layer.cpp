// Folds constant scales and shifts into the weights and bias of the layer before them.
#include "core/fuse/fusions/parts/fusion_file.h"
#include "core/fuse/fusions/parts/scaling.h"

namespace fuselens::fusions {

const BuiltIn<Fusion> scaleAfterLayerFusion([] -> Fusion {
    const Layer layer;
    const Pattern scaled = oneOf(scalingSteps(repeated(layer.any, 5, [](const Pattern& x) {
        std::vector steps = scalingSteps(x);
        steps.push_back(opWith(trait::keepsOrder, {x}));
        return steps;
    })));
    const auto scaling = [=](const Site& site) { return layer.scalingAfter(site, layer.any, scaled); };
    // A lone bias after a MatMul cannot be shortened, and a lone batch norm has a fusion of its own.
    const auto savesNodes = [=](const Site& site) -> MaybeObjection {
        const auto isArithmetic = [&](NodeId id) {
            return !site.model.isPassThrough(site.model[id]) &&
                   !site.model.operatorOf(site.model[id]).has(trait::keepsOrder);
        };
        const Node& last = site.node(scaled);
        const bool isForOthers =
            site.has(layer.matMul)
                ? last.is("Add") || last.is("Sub") || last.is("BatchNormalization")
                : site.has(layer.convolution) && last.is("BatchNormalization") && last.input(0) == site[layer.any];
        const bool makesGemm = site.has(layer.matMul) && site.facts(layer.x).rank() == 2 && !last.is("Add");
        // The Reshapes around a batch norm go with it.
        const bool isFlattened =
            last.is("BatchNormalization") && site.facts(scaled).shape != site.facts(layer.any).shape;
        if (!isForOthers || makesGemm || isFlattened || std::ranges::count_if(site.visited, isArithmetic) > 2)
            return {};
        return no(site.result, "folding {} would save no node", site.nodeName(scaled));
    };
    const auto copiesNoWeights = [=](const Site& site) { return layer.copiesNoWeights(site, *scaling(site)); };
    // The shape of a MatMul's result can be read off its input instead.
    const auto isReadOnlyHereOrMeasured = [=](const Site& site) {
        return isReadOnlyHere(site, site[layer.any], site.has(layer.matMul));
    };
    const auto keepsShape = [=](const Site& site) {
        const bool isSimple =
            site.shape(scaled) == site.shape(layer.any) || isOneStep(site.shape(layer.any), site.shape(scaled));
        return isSimple ? MaybeObjection()
                        : unknown(site.result, "no constant gives the shape of {}", site.name(scaled));
    };
    return {
        .name = "scale-after-layer",
        .phase = Phase::Leftovers,
        .formula = "constant scales, shifts and batch norms after a Conv, ConvTranspose, Gemm or MatMul",
        .becomes = "that layer, with other weights and bias",
        .pattern = scaled,
        .given = {savesNodes, isFloat(layer.weights)},
        .where = {layer.isPlain(layer.any), isReadOnlyHereOrMeasured, succeeds(scaling), copiesNoWeights, keepsShape},
        .replacement = [=](Rewrite& r) {
            r.rebuildShapeReaders();
            return r.reshaped(r.shapedLike(layer.withScaling(r, layer.any, *scaling(r)), layer.any), r.shape(scaled));
        }};
});

} // namespace fuselens::fusions
