// Merges a reduction with the reduction, the change of shape or the division after it.
#include "core/fuse/fusions/parts/fusion_file.h"
#include "core/model/operators/reduction.h"

namespace fuselens::fusions {

const BuiltIn<Fusion> reductionsFusion([] -> Fusion {
    const Pattern x = value("x");
    const Pattern first = opWith(trait::reduces, {x});
    const Pattern second = opWith(trait::reducesInSteps, {first});
    const Pattern viewed = opWith(trait::keepsOrder, {first});
    const Pattern count = scalar("count");
    const Pattern share = scalar("share");
    const auto merged = [=](const Site& site) -> std::optional<Reduction> {
        auto all = site.facts(x).shape && !mayBeEmpty(site.shape(x)) ? Reduction::of(site.model, site.node(first))
                                                                     : std::nullopt;
        if (all && site.has(second)) {
            const auto more = Reduction::of(site.model, site.node(second));
            // A mean of integers is rounded each time.
            all = more && (isFloating(site.facts(x).type) || more->op != "ReduceMean") ? all->followedBy(*more)
                                                                                       : std::nullopt;
        }
        if (all && (site.has(count) || site.has(share)))
            all = all->asMean(site.facts(x), site.has(count) ? site.number(count) : 1 / site.number(share));
        const auto& shape = site.model[site.result].facts.shape;
        return all && shape ? all->giving(site.shape(x), *shape) : std::nullopt;
    };
    return {.name = "reductions",
            .phase = Phase::Tidying,
            .formula = "two reductions in a row, one whose axes are put back or taken out, or a sum over its count",
            .becomes = "one reduction",
            .isMinor = true,
            .pattern = wherePossible(oneOf({second, viewed, first / count, share * first}), merged),
            .where = {isReadOnlyHere(first)},
            .replacement = [=](Rewrite& r) {
                const Reduction all = *merged(r);
                return r.makeWithLists({{.op = all.op, .attributes = {{"keepdims", all.keepsAxes ? 1 : 0}}}, {x}},
                                       {{"axes", Integers(std::from_range, all.axes)}});
            }};
});

} // namespace fuselens::fusions
