// Merges two consecutive Slices.
#include "core/fuse/fusions/parts/fusion_file.h"

namespace fuselens::fusions {
namespace {

/// Two cuts of one axis as one. If the axis is dynamic, both must count from its start.
std::optional<Cut> cutOfCut(const Dim& size, const Cut& first, const Cut& second) {
    if (size.value()) {
        const Stride outer = first.of(*size.value());
        const Stride inner = second.of(outer.count);
        if (inner.count == 0)
            return {};
        const std::int64_t start = outer.first + inner.first * outer.step;
        const std::int64_t step = inner.count > 1 ? outer.step * inner.step : 1;
        const std::int64_t end = start + (inner.count - 1) * step + (step > 0 ? 1 : -1);
        return Cut{start, end < 0 ? INT64_MIN : end, step};
    }
    const auto isPlain = [](const Cut& cut) {
        return cut.start >= 0 && cut.start < INT32_MAX && cut.end >= 0 && cut.step == 1;
    };
    if (!isPlain(first) || !isPlain(second))
        return {};
    return Cut{first.start + second.start,
               second.end >= INT32_MAX ? first.end : std::min(first.end, first.start + second.end)};
}

const BuiltIn<Fusion> slicesInARowFusion([] -> Fusion {
    const Pattern x = value("x");
    const Pattern first = openOp("Slice", {x});
    const Pattern second = openOp("Slice", {first});
    const auto merged = [=](const Site& site) -> std::optional<Cuts> {
        auto cuts = cutsOfSlice(site.node(first), site.model.inputFacts(site.node(first)));
        const auto more = cutsOfSlice(site.node(second), site.model.inputFacts(site.node(second)));
        if (!cuts || !more || more->empty())
            return {};
        for (const auto& [axis, cut] : *more) {
            const auto both = cuts->contains(axis) ? cutOfCut(site.shape(x)[axis], cuts->at(axis), cut) : cut;
            if (!both)
                return {};
            (*cuts)[axis] = *both;
        }
        return cuts;
    };
    return {.name = "slices-in-a-row",
            .phase = Phase::Leftovers,
            .formula = "a Slice of a Slice",
            .becomes = "one Slice",
            .isMinor = true,
            .pattern = wherePossible(second, merged),
            .where = {isReadOnlyHere(first)},
            .replacement = [=](Rewrite& r) { return r.sliced(x, *merged(r)); }};
});

} // namespace
} // namespace fuselens::fusions
