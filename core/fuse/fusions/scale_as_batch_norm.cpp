// Writes a constant scale and shift of a picture as one batch norm.
#include "core/fuse/fusions/parts/fusion_file.h"
#include "core/fuse/fusions/parts/scaling.h"

namespace fuselens::fusions {

const BuiltIn<Fusion> scaleAsBatchNormFusion([] -> Fusion {
    const Pattern x = computed("x");
    const Pattern scaled = x * constant("scale");
    const Pattern shifted = scaled + constant("shift");
    // A batch norm works on one channel after another, which is slow if they are tiny.
    const auto isPicture = [=](const Site& site) -> MaybeObjection {
        const Shape& shape = site.shape(x);
        const std::int64_t channels = shape[1].value().value_or(0);
        if (channels > 0 && channels <= 1 << 16 && (shape[2] * shape[3]).magnitudeAt(64) >= 64)
            return {};
        return no(site[x], "{} must have a fixed number of channels, of 64 elements or more", site.name(x));
    };
    const auto scaling = [=](const Site& site) {
        return Scaling::between(site, x, shifted, {1, *site.shape(x)[1].value()});
    };
    return {.name = "scale-as-batch-norm",
            .phase = Phase::Tuning,
            .formula = "x · scale + shift, with constants for each channel of a picture",
            .becomes = "BatchNormalization",
            .avoids = "scale_and_shift",
            .pattern = shifted,
            .given = {hasType(x, {ElementType::Float32}), hasRank(x, 4), isPicture, isNeverEmpty(x),
                      sameShape(x, shifted), isReadOnlyHere(scaled), succeeds(scaling)},
            .replacement = [=](Rewrite& r) { return scaling(r)->asBatchNorm(r, x); }};
});

} // namespace fuselens::fusions
