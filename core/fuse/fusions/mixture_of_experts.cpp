// Fuses a mixture of experts that copies its weights for each token into MoE, which reads them in place.
//
// MoE does its own routing: it takes the k largest of a Softmax. The model's router is kept all the same, since routers
// differ, and since the kernel settles a tie for the last expert where TopK takes the first. MoE is given the
// logarithms of the chosen experts' shares, and −∞ for all others. So it takes the same experts, with their shares over
// the sum of those, and its result is multiplied by that sum.
#include "core/fuse/fusions/parts/fusion_file.h"
#include "core/fuse/fusions/parts/interleaved_rows.h"
#include "core/fuse/match/halves.h"
#include "core/fuse/match/signs.h"
#include "core/model/operators/reduction.h"

namespace fuselens::fusions {
namespace {

Pattern valueOfKnownShape(const char* name) {
    return suchThat(value(name), [](const Site& site, ValueId id) { return site.model[id].facts.shape.has_value(); });
}

/// `x` after up to `limit` changes of shape. As many as there are become part of the match.
Pattern inAnyShape(const Pattern& x, int limit = 2) {
    return limit == 0 ? x : oneOf({opWith(trait::keepsOrder, {inAnyShape(x, limit - 1)}), x});
}

/// One layer of all experts. It gathers a matrix for each choice of each token, and multiplies that with a column.
struct ExpertLayer {
    Pattern weights = constant("weights");
    Pattern matrices;
    Pattern column;
    Pattern product = op("MatMul", {matrices, column});

    ExpertLayer(const Pattern& choices, const Pattern& x)
        : matrices(oneOf({with(op("GatherND", {weights, inAnyShape(choices)}), {attributeIs("batch_dims", 0, 0)}),
                          with(op("Gather", {weights, inAnyShape(choices)}), {attributeIs("axis", 0, 0)})})),
          column(inAnyShape(x)) {}
};

struct Experts {
    Pattern x = valueOfKnownShape("x");
    Pattern scores = value("scores");
    Pattern top = op("TopK", {scores, value("k")});
    Pattern choices = outputOf(top, 1);
    Pattern shares = valueOfKnownShape("shares");

    Pattern once = inAnyShape(x, 1);
    Pattern repeats = oneOf({openOp("Expand", {once}), openOp("Tile", {once})});
    ExpertLayer up{choices, oneOf({repeats, x})};
    Pattern both = inAnyShape(up.product);
    Pattern gate = partOf(both);
    Pattern gated = partOf(both);
    Pattern hidden = oneOf({product({gate, op("Sigmoid", {gate}), gated}),
                            with(msOp("QuickGelu", {gate}), {attributeIs("alpha", 1.F)}) * gated});
    ExpertLayer down{choices, hidden};
    Pattern answers = inAnyShape(down.product);
    Pattern shareOfEach = inAnyShape(shares);
    Pattern weighted = answers * shareOfEach;
    Pattern byToken = inAnyShape(weighted);
    Pattern total = openOp("ReduceSum", {byToken});

    /// Each value has the shape that makes its rows the choices of one token after another.
    MaybeObjection shapesFit(const Site& site) const {
        const Dim& tokens = site.shape(choices)[0];
        const Dim& k = site.shape(choices)[1];
        const Shape& stack = site.shape(down.weights);
        const Dim& width = stack[1];
        const Dim& inner = stack[2];
        const Shape rows = site.facts(answers).rank() == 3 ? Shape{tokens, k} : Shape{tokens * k};
        const auto rowsOf = [&](const Dim& length) {
            Shape shape = rows;
            shape.push_back(length);
            return shape;
        };
        const std::vector<std::pair<Pattern, Shape>> wanted{{scores, {tokens, stack[0]}},
                                                            {up.weights, {stack[0], inner * 2, width}},
                                                            {once, {tokens, 1, width}},
                                                            {repeats, {tokens, k, width}},
                                                            {up.matrices, {tokens * k, inner * 2, width}},
                                                            {up.column, {tokens * k, width, 1}},
                                                            {both, {tokens * k, inner * 2}},
                                                            {down.matrices, {tokens * k, width, inner}},
                                                            {down.column, {tokens * k, inner, 1}},
                                                            {answers, rowsOf(width)},
                                                            {shareOfEach, rowsOf(1)},
                                                            {byToken, {tokens, k, width}}};
        for (const auto& [part, shape] : wanted)
            if (site.has(part) && site.facts(part).shape != shape)
                return no(site[part], "{} is {}, and must be {}", site.name(part), site.facts(part).text(),
                          shapeText(shape));
        return {};
    }

    MaybeObjection choosesAndSums(const Site& site) const {
        const std::int64_t axis = site.node(top).integer("axis", -1);
        const std::int64_t k = site.shape(choices)[1].value().value_or(0);
        if (k < 1 || (axis != -1 && axis != 1))
            return no(site[choices], "{} must choose a constant number of experts for each token", site.nodeName(top));
        if (k > 1 && !site.has(repeats))
            return no(site[x], "{} must repeat each token for each of its experts", site.name(x));
        const auto sum = Reduction::of(site.model, site.node(total));
        if (!sum || sum->axes != std::set{1Z})
            return no(site[total], "{} must sum over the experts of each token", site.nodeName(total));
        return {};
    }

    /// Nothing else reads what the experts compute, so that all of it goes.
    MaybeObjection serveNothingElse(const Site& site) const {
        for (const ExpertLayer* layer : {&up, &down})
            for (const Use use : site.path(site[layer->matrices], site.result))
                if (MaybeObjection objection = isReadOnlyHere(site, site.model[use.node].inputs[use.input], true))
                    return objection;
        return isReadOnlyHere(gated, true)(site);
    }

    MaybeObjection sharesAreNeverNegative(const Site& site) const {
        if (proveNeverNegative(site.model, site[shares]))
            return {};
        return no(site[shares], "the shares {} may be negative, which MoE cannot express", site.name(shares));
    }
};

Operand mixture(Rewrite& r, const Experts& experts) {
    r.premises.append_range(*proveNeverNegative(r.model, r[experts.shares]));
    r.rebuildShapeReaders();
    const Shape& chosen = r.shape(experts.choices);
    const Operand shares = r.reshaped(experts.shares, chosen);
    const Operand never = r.constant(Tensor::of(r.facts(experts.x).type, {}, {-INFINITY}));
    const Operand noExpert = r.make("Expand", {never, r.make("Shape", {experts.scores})});
    const Operand logits = r.makeNode({.op = "ScatterElements", .attributes = {{"axis", 1}}, .opset = 11},
                                      {noExpert, experts.choices, r.make("Log", {shares})});
    const Shape rows{chosen[0], r.shape(experts.down.weights)[1]};
    const Operand mixed = r.make("com.microsoft.MoE",
                                 {r.reshaped(experts.x, rows),
                                  logits,
                                  r.constant(withInterleavedRows(r.facts(experts.up.weights).constant)),
                                  {},
                                  experts.down.weights},
                                 {{"k", *chosen[1].value()},
                                  {"normalize_routing_weights", 1},
                                  {"activation_type", "swiglu"},
                                  {"swiglu_fusion", 1},
                                  {"activation_alpha", 1.F},
                                  {"activation_beta", 0.F}});
    const Operand sum = r.makeWithLists({{"ReduceSum"}, {shares}}, {{"axes", Integers{1}}});
    return r.reshaped(r.make("Mul", {mixed, sum}), r.shape(experts.total));
}

const BuiltIn<Fusion> mixtureOfExpertsFusion([] -> Fusion {
    const Experts e;
    return {.name = "mixture-of-experts",
            .phase = Phase::Formulas, // before quick-gelu, whose nodes it contains
            .formula =
                "Σ share · down · (SiLU(gate · x) · (up · x)), with the weights of the experts that a TopK chose",
            .becomes = "MoE, after the model's own router",
            .pattern = e.total,
            .hallmarks = {e.top, e.down.product},
            .parts = {{"gate and up", e.both}, {"activation", e.hidden}, {"down", e.answers}},
            .where = {isFloat(e.x), sameTypeAsResult({e.x, e.shares}), hasRank(e.choices, 2),
                      hasRank(e.down.weights, 3), isNeverEmpty(e.down.weights), isReadable(e.up.weights),
                      [=](const Site& site) { return e.choosesAndSums(site); },
                      [=](const Site& site) { return e.shapesFit(site); },
                      arePairsOf(e.both, e.gate, e.gated, Pairing::Halves),
                      [=](const Site& site) { return e.serveNothingElse(site); },
                      [=](const Site& site) { return e.sharesAreNeverNegative(site); }},
            .replacement = [=](Rewrite& r) { return mixture(r, e); }};
});

} // namespace
} // namespace fuselens::fusions
