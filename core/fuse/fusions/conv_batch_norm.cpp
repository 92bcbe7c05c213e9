// Folds a BatchNormalization into the weights and bias of the convolution before it.
#include "core/fuse/fusions/parts/fusion_file.h"
#include "core/fuse/fusions/parts/scaling.h"

namespace fuselens::fusions {

const BuiltIn<Fusion> convBatchNormFusion([] -> Fusion {
    const Layer layer;
    const Pattern& conv = layer.convolution;
    const Pattern norm =
        op("BatchNormalization", {conv, constant("scale"), constant("shift"), constant("mean"), constant("variance")});
    const auto scaling = [=](const Site& site) { return layer.scalingAfter(site, conv, norm); };
    return {.name = "conv-batch-norm",
            .phase = Phase::Blocks,
            .formula = "BatchNormalization(Conv(x)), or the same after a ConvTranspose",
            .becomes = "Conv with the norm folded into its weights",
            .pattern = norm,
            .hallmarks = {conv, norm},
            .where = {layer.isPlain(conv), succeeds(scaling), isReadOnlyHere(conv)},
            .replacement = [=](Rewrite& r) { return layer.withScaling(r, conv, *scaling(r)); }};
});

} // namespace fuselens::fusions
