// Removes dead code, no-ops and common subexpressions, and shortens chains of Transposes and Reshapes.
#include "core/fuse/fusions/parts/fusion_file.h"
#include "core/fuse/fusions/parts/norms.h"
#include "core/fuse/match/common_subexpressions.h"
#include "core/model/operators/shape_rules.h"

namespace fuselens::fusions {
namespace {

/// An operator of an unknown domain may have side effects, so it is never dead code.
bool isUnread(const Site& site, ValueId id) {
    const Node& node = *site.model.producerOf(id);
    return (node.domain.empty() || node.domain == microsoftDomain) && !node.is("Constant") &&
           node.outputs.front() == id &&
           std::ranges::none_of(node.outputs, [&](ValueId output) { return output && site.model.isRead(output); });
}

bool hasDuplicate(const Site& site, ValueId id) {
    const ValueId duplicate = site.subexpressions ? site.subexpressions->of(site.model, id) : ValueId();
    return duplicate && canForward(site.model, id, duplicate);
}

bool stepsForward(const Site& site, ValueId slice) {
    const ValueId steps = site.model.producerOf(slice)->input(4);
    return !steps || std::ranges::all_of(site.model[steps].facts.integers().value_or(Integers{0}),
                                         [](auto step) { return step > 0; });
}

bool padsNothing(const Site& site, ValueId pad) {
    const Integers pads = listOf(site.model, *site.model.producerOf(pad), "pads").value_or(Integers());
    return !pads.empty() && std::ranges::count(pads, 0) == std::ssize(pads);
}

/// The no-ops on `x`.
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
    const auto keepsType = [](const Site& site, ValueId id) {
        return site.model.isPassThrough(*site.model.producerOf(id));
    };
    return oneOf({op("Identity", {x}), op("Concat", {x}), op("Dropout", {x, optional(value("ratio"))}), x * 1.0,
                  x / 1.0, x + 0.0, x - 0.0, op("Pow", {x, 1.0}), op("Max", {x, -INFINITY}), op("Min", {x, INFINITY}),
                  suchThat(openOp("Pad", {x}), padsNothing), suchThat(op("Cast", {x}), keepsType),
                  suchThat(oneOf({openOp("Expand", {x}), openOp("Tile", {x}),
                                  suchThat(openOp("Slice", {x}), stepsForward), x + zeros}),
                           keepsShape),
                  suchThat(view, keepsOrder)});
}

std::optional<Integers> composedPermutation(const Site& site, const Pattern& first, const Pattern& second) {
    const std::size_t rank = site.facts(second).rank().value_or(0);
    const auto before = permutationOf(site.node(first), rank);
    const auto after = permutationOf(site.node(second), rank);
    return before && after && rank > 0 ? std::optional(permuted(*before, *after)) : std::nullopt;
}

/// A way to the same view in fewer nodes: a Transpose, a change of shape, or one after the other.
std::optional<Arrangement> shorterView(const Site& site, const Pattern& x, const Pattern& viewed) {
    const std::vector<Use> path = site.path(site[x], site[viewed]);
    const auto isShared = [&](Use use) {
        return isReadOnlyHere(site, site.model[use.node].inputs[use.input], false).has_value();
    };
    const auto order = path.size() > 1 && std::ranges::none_of(path | std::views::drop(1), isShared) ? site.view(viewed)
                                                                                                     : std::nullopt;
    const auto permutation = order ? order->permutation(site.shape(x), site.shape(viewed)) : std::nullopt;
    if (!permutation)
        return {};
    const Shape between = order->isStraight() ? site.shape(x) : permuted(site.shape(x), *permutation);
    const Shape& shape = site.shape(viewed);
    const bool isShorter = order->isStraight() ? between != shape && isOneStep(between, shape)
                                               : between == shape || (path.size() > 2 && isOneStep(between, shape));
    return isShorter ? std::optional(Arrangement{site.shape(x), *permutation, shape}) : std::nullopt;
}

const BuiltIn<Fusion> cleanupFusion([] -> Fusion {
    const Pattern x = value("x");
    const Pattern unread = suchThat(anyOp(), isUnread);
    const Pattern unchanged = suchThat(noChangeTo(x), [=](const Site& site, ValueId id) {
        return canForward(site.model, id, site[x]) && !preventsWrongSkipNorm(site.model, id);
    });
    const Pattern duplicated = suchThat(anyOp(), hasDuplicate);
    const Pattern firstTranspose = op("Transpose", {x});
    const Pattern secondTranspose = op("Transpose", {firstTranspose});
    const Pattern viewed = viewOf(x, 4);
    const auto composed = [=](const Site& site) { return composedPermutation(site, firstTranspose, secondTranspose); };
    const auto shortcut = [=](const Site& site) { return shorterView(site, x, viewed); };
    return {.name = "cleanup",
            .phase = Phase::Tidying,
            .formula = "nodes that change nothing, repeat another or are not read; chains of Transposes and Reshapes",
            .becomes = "nothing, or a shorter chain",
            .isMinor = true,
            .sweeps = true,
            .pattern = oneOf({unread, unchanged, duplicated, wherePossible(secondTranspose, composed),
                              wherePossible(viewed, shortcut)}),
            .where = {isReadOnlyHere(firstTranspose)},
            .replacement = [=](Rewrite& r) -> Operand {
                if (r.has(unread))
                    return r.needingNoCheck({});
                if (r.has(unchanged))
                    return r.model.isPassThrough(r.node(unchanged)) ? r.needingNoCheck(x) : x;
                if (r.has(duplicated)) {
                    const ValueId duplicate = r.subexpressions->of(r.model, r.result);
                    return r.facts(duplicated).elements ? duplicate : r.needingNoCheck(duplicate);
                }
                if (r.has(firstTranspose))
                    return r.transposed(x, *composed(r));
                return r.arranged(x, *shortcut(r));
            }};
});

} // namespace
} // namespace fuselens::fusions
