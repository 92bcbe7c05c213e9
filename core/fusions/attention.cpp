#include "core/fusions/parts/fusion_file.h"
#include "core/fusions/parts/scores.h"

#include <algorithm>

namespace fuselens::fusions {
namespace {

struct Block {
    Pattern q = scaledValue("Q");
    Pattern kt = scaledValue("Kᵀ");
    Pattern v = value("V");
    Scores scores{op("MatMul", {q, kt})};
    Pattern context = op("MatMul", {scores.weights, v});
    Pattern merged = viewOf(context, 4);

    std::expected<Heads, Objection> heads(const Site& site) const {
        return Heads::of(site, q, kt, v, scores.headsShown(site));
    }
};

/// Whether the nodes after the second product put the heads side by side, and serve nothing else.
bool mergesHeads(const Site& site, const Block& block, ValueId id) {
    const auto heads = block.heads(site);
    const auto order = site.view(block.merged);
    if (!heads || !order)
        return !heads; // a condition then says what is wrong with the heads
    const Shape& shape = *site.model[id].facts.shape;
    const Shape split{heads->batch, heads->count, site.shape(block.context).end()[-2], heads->valueSize};
    const auto isInner = [&](Use use) { return !isReadOnlyHere(site, site.model[use.node].inputs[use.input], true); };
    return (shape == heads->merged() || shape == Shape{heads->batch * heads->queries, heads->merged().back()}) &&
           (order == ElementOrder(site.shape(block.context)).transposed(split, {0, 2, 1, 3})) &&
           std::ranges::all_of(site.path(site[block.context], id), isInner);
}

/// Broadcasting only ever adds elements, so the result's size shows whether any mask did.
MaybeObjection keepsSize(const Site& site, const Block& block) {
    const Heads heads = *block.heads(site);
    if (site.has(block.merged) || (site.facts(block.context).shape && heads.leads(site.shape(block.context)) &&
                                   site.shape(block.context).end()[-2] == heads.queries))
        return {};
    return unknown(site[block.scores.masked], "the masked scores are {}, so a mask may widen them",
                   site.facts(block.scores.masked).text());
}

/// ONNX Runtime's kernel holds the products in float16 before it scales them, and garbles shared heads in that type.
/// So float16 goes through it as float32.
Operand standardAttention(Rewrite& r, const Heads& heads, const AttentionOperands& in, const Operand& mask,
                          const Attribute& scale) {
    const Facts q = r.factsOf(in.q);
    const ElementType inside = q.type == ElementType::Float16 ? ElementType::Float32 : q.type;
    std::vector operands{r.cast(in.q, inside), r.cast(in.k, inside), r.cast(in.v, inside)};
    if (const auto* id = std::get_if<ValueId>(&mask); !id || *id)
        operands.push_back(r.cast(mask, inside));
    std::vector attributes{scale};
    if (q.rank() == 3)
        attributes.insert(attributes.end(), {{"q_num_heads", heads.count}, {"kv_num_heads", in.keyHeads}});
    return r.cast(r.make("Attention", operands, attributes), q.type);
}

Operand fused(Rewrite& r, const Block& block) {
    const Heads heads = *block.heads(r);
    const bool isStandard = r.target.onlyStandard;
    // Only the standard operator repeats heads, and ONNX Runtime's kernel then refuses a mask for each head.
    const AttentionOperands in =
        operandsOf(r, heads, block.q, block.kt, block.v, isStandard && !block.scores.masksEachHead(r));
    const Operand mask = block.scores.bias(r, heads, {in.q, in.k});
    const Attribute scale{"scale", static_cast<float>(in.scale * block.scores.scale(r))};
    const bool isMerged = r.factsOf(in.q).rank() == 3;
    Operand out = isStandard ? standardAttention(r, heads, in, mask, scale)
                             : r.make("com.microsoft.MultiHeadAttention", {in.q, in.k, in.v, in.bias, {}, mask},
                                      {scale, {"num_heads", heads.count}});
    if (r.has(block.scores.withoutNaN))
        out = r.make("Where", {r.make("IsNaN", {out}), r.constant(Tensor::of(r.facts(block.q).type, {}, {0})), out});
    r.rebuildShapeReaders();

    const Shape& shape = *r.model[r.result].facts.shape;
    if (isMerged == r.has(block.merged))
        return r.reshaped(out, shape);
    const Shape split =
        isMerged ? Shape{heads.batch, heads.queries, heads.count, heads.valueSize} : *r.factsOf(out).shape;
    return r.arranged(out, {split, {0, 2, 1, 3}, shape});
}

const BuiltIn<Fusion> attentionFusion([] -> Fusion {
    const Block block;
    return {.name = "attention",
            .turn = {Turn::Blocks, 3},
            .formula = "softmax(scale · Q·Kᵀ + mask) · V, with its split into heads and their merge",
            .becomes = "MultiHeadAttention, or Attention for the target onnx",
            .pattern = oneOf(
                {suchThat(block.merged, [=](const Site& site, ValueId id) { return mergesHeads(site, block, id); }),
                 block.context}),
            .hallmarks = {block.scores.softmax},
            .parts = {{"split Q into heads", block.q},
                      {"split K into heads", block.kt},
                      {"split V into heads", block.v},
                      {"scores", block.scores.masked, block.q},
                      {"mask", block.scores.masked},
                      {"softmax", block.scores.weights},
                      {"merge heads", block.merged, block.context}},
            .where = {isFloat(block.q), sameTypeAsResult({block.q, block.kt, block.v}), castsKeepPrecisionOf(block.q),
                      succeeds([=](const Site& site) { return block.heads(site); }),
                      [=](const Site& site) { return block.scores.objection(site, *block.heads(site)); },
                      [=](const Site& site) { return keepsSize(site, block); }},
            .replacement = [=](Rewrite& r) { return fused(r, block); }};
});

} // namespace
} // namespace fuselens::fusions
