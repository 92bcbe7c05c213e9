// Removes the guard that PyTorch puts after a Softmax, where no row can be all -∞.
#include "core/fuse/fusions/parts/fusion_file.h"
#include "core/fuse/match/finite_scores.h"

namespace fuselens::fusions {

const BuiltIn<Fusion> nanGuardFusion([] -> Fusion {
    const Pattern scores = value("scores");
    const Pattern softmax = op("Softmax", {scores});
    const auto areFinite = [=](const Site& site) -> MaybeObjection {
        if (areFiniteScores(site.model, site[scores]))
            return {};
        return unknown(site[scores], "nothing shows that {} is finite, and a row of -∞ needs the guard",
                       site.name(scores));
    };
    return {.name = "nan-guard",
            .phase = Phase::Leftovers,
            .formula = "Where(IsNaN(p), 0, p), for the Softmax p of scores with a finite mask",
            .becomes = "that Softmax",
            .pattern = op("Where", {op("IsNaN", {softmax}), 0.0, softmax}),
            .where = {areFinite},
            .replacement = [=](Rewrite& r) {
                Sketch copy = Sketch::of(r.node(softmax));
                return canForward(r.model, r.result, r[softmax]) ? softmax : r.makeNode(copy.node, copy.inputs);
            }};
});

} // namespace fuselens::fusions
