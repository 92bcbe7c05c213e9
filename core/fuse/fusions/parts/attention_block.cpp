#include "core/fuse/fusions/parts/attention_block.h"

namespace fuselens::patterns {
namespace {

/// Whether the nodes after the second product put the heads side by side, and serve nothing else.
bool mergesHeads(const Site& site, const AttentionBlock& block, ValueId id) {
    const auto heads = block.heads(site);
    // Without heads, a condition says what is wrong with them.
    return !heads || putsHeadsSideBySide(site, *heads, block.context, block.merged, id);
}

/// Objects if a mask may broadcast the scores to a larger shape, which the shape of the result would show.
MaybeObjection keepsSize(const Site& site, const AttentionBlock& block) {
    const Heads heads = *block.heads(site);
    if (site.has(block.merged) || (site.facts(block.context).shape && heads.isPrefixOf(site.shape(block.context)) &&
                                   site.shape(block.context).end()[-2] == heads.queries))
        return {};
    return unknown(site[block.scores.masked], "the masked scores are {}, so a mask may widen them",
                   site.facts(block.scores.masked).text());
}

} // namespace

Pattern AttentionBlock::pattern() const {
    return oneOf(
        {suchThat(merged, [*this](const Site& site, ValueId id) { return mergesHeads(site, *this, id); }), context});
}

std::vector<Part> AttentionBlock::parts() const {
    return {{"split Q into heads", q},       {"split K into heads", kt}, {"split V into heads", v},
            {"scores", scores.masked, q},    {"mask", scores.masked},    {"softmax", scores.weights},
            {"merge heads", merged, context}};
}

std::vector<Condition> AttentionBlock::conditions() const {
    return {isFloat(q),
            sameTypeAsResult({q, kt, v}),
            castsKeepPrecisionOf(q),
            succeeds([*this](const Site& site) { return heads(site); }),
            [*this](const Site& site) { return scores.objection(site, *heads(site)); },
            [*this](const Site& site) { return keepsSize(site, *this); }};
}

std::optional<Cache> AttentionBlock::cache(const Site& site) const {
    std::vector<ValueId> needed = scores.masks(site);
    needed.push_back(site[q]);
    return Cache::of(site, *heads(site), kt, v, std::move(needed));
}

Operand AttentionBlock::finish(Rewrite& r, const Operand& out) const {
    const Heads sizes = *heads(r);
    const bool isMerged = r.factsOf(out).rank() == 3;
    const Shape& shape = *r.model[r.result].facts.shape;
    r.rebuildShapeReaders();
    if (isMerged == r.has(merged))
        return r.reshaped(out, shape);
    const Shape split =
        isMerged ? Shape{sizes.batch, sizes.queries, sizes.count, sizes.valueSize} : *r.factsOf(out).shape;
    return r.arranged(out, {split, {0, 2, 1, 3}, shape});
}

void addPresentOutputs(Rewrite& r, const Cache& cache, const Operand& newKeys) {
    r.replaceWithOutput(1, cache.keys.present);
    r.replaceWithOutput(2, cache.values.present);
    for (const NodeId reader : cache.shapeReaders) {
        const ValueId sizes = r.model[reader].output(0);
        if (const auto rebuilt = r.sizes(*r.model[sizes].facts.elements, {newKeys, cache.keys.past}))
            r.redefine(sizes, *rebuilt);
    }
}

} // namespace fuselens::patterns
