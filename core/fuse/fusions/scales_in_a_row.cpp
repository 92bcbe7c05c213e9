// Merges a chain of constant scales and shifts that has no layer to be folded into.
#include "core/fuse/fusions/parts/fusion_file.h"
#include "core/fuse/fusions/parts/scaling.h"
#include "core/model/operators/evaluation.h"

namespace fuselens::fusions {
namespace {

bool hasNorm(const Site& site) {
    return std::ranges::any_of(site.visited, [&](NodeId id) { return site.model[id].is("BatchNormalization"); });
}

/// The first axis of `shape` along which a matched constant varies.
Channels channelsOf(const Site& site, const Shape& shape) {
    constexpr std::int64_t most = 1 << 20;
    const auto along = [&](std::size_t axis) {
        const std::int64_t count = axis < shape.size() ? shape[axis].value().value_or(0) : 0;
        return count > 0 && count <= most ? Channels{axis, count} : Channels();
    };
    if (hasNorm(site))
        return along(1);
    for (const NodeId id : site.visited)
        for (const Facts* input : site.model.inputFacts(site.model[id]))
            if (input && input->constant && input->constant->count() > 1) {
                const Integers& dims = input->constant->dims;
                return along(shape.size() - (dims.end() - std::ranges::max_element(dims)));
            }
    return {};
}

const BuiltIn<Fusion> scalesInARowFusion([] -> Fusion {
    const Pattern x = computed("x");
    const Pattern scaled = oneOf(scalingSteps(scaledAndShifted(x, 3)));
    const auto scaling = [=](const Site& site) {
        return Scaling::between(site, x, scaled, channelsOf(site, site.shape(x)));
    };
    const auto savesNodes = [=](const Site& site) -> MaybeObjection {
        const Scaling all = *scaling(site);
        const ElementType type = site.facts(x).type;
        const auto fits = [=](double gain) { return keepsRange(type, {gain}); };
        if (all.steps > (all.hasGains() && all.hasShifts() && !hasNorm(site) ? 2 : 1) &&
            std::ranges::all_of(all.gains, fits) && keepsRange(type, all.shifts))
            return {};
        return no(site.result, "merging would save no node, or leave the range of {}", nameOf(type));
    };
    return {.name = "scales-in-a-row",
            .phase = Phase::Leftovers,
            .formula = "constant scales, shifts and batch norms in a row",
            .becomes = "a Mul, an Add or both, or one batch norm",
            .isMinor = true,
            .pattern = scaled,
            .where = {isFloat(x), sameShape(x, scaled), succeeds(scaling), savesNodes},
            .replacement = [=](Rewrite& r) {
                const Scaling all = *scaling(r);
                if (hasNorm(r))
                    return all.asBatchNorm(r, x);
                const std::size_t rank = r.shape(x).size();
                const std::size_t axis = channelsOf(r, r.shape(x)).axis;
                const Operand product =
                    all.hasGains() || !all.hasShifts() ? r.make("Mul", {x, perChannel(r, all.gains, axis, rank)}) : x;
                return all.hasShifts() ? r.make("Add", {product, perChannel(r, all.shifts, axis, rank)}) : product;
            }};
});

} // namespace
} // namespace fuselens::fusions
