// Replaces arithmetic that repeats how strided Convs shorten an axis by the size of their result. Inference cannot tell
// that the two are equal, so a -1 beside the arithmetic in a Reshape stays unknown, and with it the number of heads.
#include "core/fuse/match/conv_size.h"

#include "core/fuse/fusions/parts/fusion_file.h"

namespace fuselens::fusions {

const BuiltIn<Fusion> convSizeFusion([] -> Fusion {
    const Pattern quotient = value("size") / scalar("stride");
    const Pattern shift = scalar("shift");
    const auto measured = [](const Site& site) { return ConvSize::of(site.model, site.result); };
    return {.name = "conv-size",
            .phase = Phase::Tidying,
            .formula = "arithmetic that repeats how strided Convs shorten an axis",
            .becomes = "the size of their result",
            .isMinor = true,
            .pattern = wherePossible(oneOf({quotient, quotient + shift, quotient - shift}), measured),
            .replacement = [=](Rewrite& r) {
                const ConvSize found = *measured(r);
                r.premises = found.nodes;
                return r.reshaped(*r.sizes({found.size}, {found.tensor}), *r.model[r.result].facts.shape);
            }};
});

} // namespace fuselens::fusions
