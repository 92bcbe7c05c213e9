#include "core/fusions/parts/fusion_file.h"
#include "core/fusions/parts/optimiser.h"
#include "core/match/twins.h"

#include <algorithm>

namespace fuselens::fusions {
namespace {

/// An operator of an unknown domain may do more than give its result.
bool isUnread(const Site& site, ValueId id) {
    const Node& node = *site.model.producerOf(id);
    return (node.domain.empty() || node.domain == microsoftDomain) && !node.is("Constant") &&
           node.outputs.front() == id &&
           std::ranges::none_of(node.outputs, [&](ValueId output) { return output && site.model.isRead(output); });
}

bool hasTwin(const Site& site, ValueId id) {
    const ValueId twin = site.twins ? site.twins->of(site.model, id) : ValueId();
    return twin && canForward(site.model, id, twin);
}

bool stepsForward(const Site& site, ValueId slice) {
    const ValueId steps = site.model.producerOf(slice)->input(4);
    return !steps || std::ranges::all_of(site.model[steps].facts.integers().value_or(Integers{0}),
                                         [](auto step) { return step > 0; });
}

/// The ways to compute `x` from `x`.
Pattern noChangeTo(const Pattern& x) {
    const Pattern zeros =
        suchThat(value("zeros"), [](const Site& site, ValueId id) { return site.model[id].facts.uniform() == 0; });
    const auto keepsShape = [=](const Site& site, ValueId id) {
        return site.facts(x).shape && site.facts(x).shape == site.model[id].facts.shape;
    };
    const Pattern view = viewOf(x, 4);
    const auto keepsOrder = [=](const Site& site, ValueId id) {
        return keepsShape(site, id) && site.view(view) == ElementOrder(site.shape(x));
    };
    return oneOf({op("Identity", {x}), op("Concat", {x}), op("Dropout", {x, optional(value("ratio"))}), x * 1.0,
                  x / 1.0, x + 0.0, x - 0.0,
                  suchThat(op("Cast", {x}), [](const Site& site,
                                               ValueId id) { return site.model.passesOn(*site.model.producerOf(id)); }),
                  suchThat(oneOf({openOp("Expand", {x}), openOp("Tile", {x}),
                                  suchThat(openOp("Slice", {x}), stepsForward), x + zeros}),
                           keepsShape),
                  suchThat(view, keepsOrder)});
}

std::optional<Integers> combined(const Site& site, const Pattern& first, const Pattern& second) {
    const std::size_t rank = site.facts(second).rank().value_or(0);
    const auto before = permutationOf(site.node(first), rank);
    auto after = permutationOf(site.node(second), rank);
    if (!before || !after || rank == 0)
        return {};
    for (std::int64_t& axis : *after)
        axis = (*before)[axis];
    return after;
}

const BuiltIn<Fusion> cleanupFusion([] -> Fusion {
    const Pattern x = value("x");
    const Pattern unread = suchThat(anyOp(), isUnread);
    const Pattern unchanged = suchThat(noChangeTo(x), [=](const Site& site, ValueId id) {
        return canForward(site.model, id, site[x]) && !shieldsNorm(site.model, id);
    });
    const Pattern twice = suchThat(anyOp(), hasTwin);
    const Pattern turned = op("Transpose", {x});
    const Pattern turnedAgain = op("Transpose", {turned});
    const Pattern viewed = opWith(trait::keepsOrder, {x});
    const auto target = [=](const Site& site) {
        const auto& shape = site.model[site.result].facts.shape;
        return shape && site.facts(x).shape ? constantTarget(site.shape(x), *shape) : std::nullopt;
    };
    return {.name = "cleanup",
            .turn = {Turn::Tidying, 4},
            .formula = "nodes that change nothing, repeat another or are not read; pairs of Transposes or Reshapes",
            .becomes = "nothing, or one node for a pair",
            .isMinor = true,
            .pattern =
                oneOf({unread, unchanged, twice,
                       suchThat(turnedAgain, [=](const Site& site,
                                                 ValueId) { return combined(site, turned, turnedAgain).has_value(); }),
                       suchThat(openOp("Reshape", {viewed}),
                                [=](const Site& site, ValueId) { return target(site).has_value(); })}),
            .where = {isReadOnlyHere(turned), isReadOnlyHere(viewed)},
            .replacement = [=](Rewrite& r) -> Operand {
                if (r.has(unread))
                    return r.evidently({});
                if (r.has(unchanged))
                    return r.model.passesOn(r.node(unchanged)) ? r.evidently(x) : x;
                if (r.has(twice)) {
                    const ValueId twin = r.twins->of(r.model, r.result);
                    return r.facts(twice).elements ? twin : r.evidently(twin);
                }
                if (r.has(turned))
                    return r.make("Transpose", {x}, {{"perm", *combined(r, turned, turnedAgain)}});
                return r.make("Reshape", {x, r.constant(Tensor::of(*target(r)))});
            }};
});

} // namespace
} // namespace fuselens::fusions
