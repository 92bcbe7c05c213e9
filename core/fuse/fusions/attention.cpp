// Fuses written-out attention into MultiHeadAttention, or into the standard Attention.
#include "core/fuse/fusions/parts/attention_block.h"
#include "core/fuse/fusions/parts/fusion_file.h"
#include "core/fuse/match/finite_scores.h"

namespace fuselens::fusions {
namespace {

bool isGiven(const Operand& operand) {
    const auto* id = std::get_if<ValueId>(&operand);
    return !id || *id;
}

/// The kernels align their own causal mask correctly only if there are as many new keys as queries.
std::optional<CausalMask> causalMask(const Site& site, const AttentionBlock& block, const Dim& newKeys) {
    const Heads heads = *block.heads(site);
    const auto mask = block.scores.causal(site, heads, CausalMask::Padding::Possible);
    return mask && mask->window == 0 && (mask->hidden == 0 || newKeys == heads.queries) ? mask : std::nullopt;
}

/// ONNX Runtime's kernel holds the products in float16 before it scales them, and garbles shared heads in that type.
/// So float16 goes through it as float32. With shared heads, it refuses a mask for each head.
Operand standardAttention(Rewrite& r, const AttentionBlock& block) {
    const Heads heads = *block.heads(r);
    const AttentionOperands in = operandsOf(r, heads, block.q, block.kt, block.v,
                                            {.maySkipRepeats = !block.scores.masksEachHead(r), .mayAddBiases = false});
    const Facts q = r.factsOf(in.q);
    const ElementType inside = q.type == ElementType::Float16 ? ElementType::Float32 : q.type;
    const auto causal = causalMask(r, block, heads.keys);
    const Operand mask = causal ? Operand() : block.scores.bias(r, heads, {in.q, in.k}, BiasForm::LikeSoftmax);
    std::vector<Attribute> attributes{{"scale", static_cast<float>(in.scale * block.scores.scale(r))}};
    if (q.rank() == 3)
        attributes.insert(attributes.end(), {{"q_num_heads", heads.count}, {"kv_num_heads", heads.count / in.repeats}});
    if (causal && causal->hidden != 0)
        attributes.push_back({"is_causal", 1});
    r.premises.append_range(causal.value_or(CausalMask()).nodes);
    // ONNX Runtime 1.23.0 pairs shared key heads with the wrong queries, and does not load opset 24.
    const int opset = in.repeats > 1 && in.repeats < heads.count ? 24 : 23;
    const std::vector inputs{r.cast(in.q, inside), r.cast(in.k, inside), r.cast(in.v, inside),
                             isGiven(mask) ? r.cast(mask, inside) : mask};
    return r.cast(r.makeNode({.op = "Attention", .attributes = attributes, .opset = opset}, inputs), q.type);
}

/// The bias for queries that `alongSequence` has stacked.
Operand biasAlongSequence(Rewrite& r, const Operand& bias, const Heads& heads, std::int64_t repeats) {
    const Shape shape = r.factsOf(bias).shape.value();
    if (shape[1] == 1)
        return r.make("Tile", {bias, r.ints({1, 1, repeats, 1})});
    return r.make("Reshape", {bias, r.ints({0, heads.count / repeats, -1, 0})});
}

/// Whether the target's MultiHeadAttention takes a bias with `rows` rows for each query: one for every sample and head
/// if `isWhole`, and else one that they share.
bool takesBias(const Rewrite& r, const Heads& heads, std::int64_t rows, bool isWhole) {
    const ElementType type = r.model[r.result].facts.type;
    const Facts q{type, Shape{heads.batch, heads.queries * rows, heads.count * heads.size}};
    const Facts k{type, Shape{heads.batch, heads.keys, heads.count * heads.size}};
    const Facts bias{type,
                     Shape{isWhole ? heads.batch : 1, isWhole ? heads.count : 1, heads.queries * rows, heads.keys}};
    const Node node{
        .op = "MultiHeadAttention", .domain = std::string(microsoftDomain), .attributes = {{"num_heads", heads.count}}};
    return !r.target.brokenRestriction(r.model.operatorOf(node), node, {&q, &k, &k, nullptr, nullptr, &bias});
}

/// MultiHeadAttention has no shared key heads. To avoid repeating those, the heads of Q that share one become rows.
Operand multiHeadAttention(Rewrite& r, const AttentionBlock& block) {
    const Heads heads = *block.heads(r);
    const auto cache = block.cache(r);
    auto causal = causalMask(r, block, cache ? cache->length : heads.keys);
    const Node oneWay{
        .op = "MultiHeadAttention", .domain = std::string(microsoftDomain), .attributes = {{"unidirectional", 1}}};
    // Repeating a whole cache would cost more than a bias does.
    if (causal && causal->hidden != 0 &&
        ((cache && cache->repeats > 1) || r.target.brokenRestriction(r.model.operatorOf(oneWay), oneWay, {})))
        causal.reset();
    const bool isUnidirectional = causal && causal->hidden != 0;
    const bool hasBias = !causal && !block.scores.masks(r).empty();
    const AttentionOperands in =
        operandsOf(r, heads, block.q, block.kt, block.v,
                   {.maySkipRepeats = !isUnidirectional && (!hasBias || takesBias(r, heads, 2, true)), .cache = cache});

    std::vector<Operand> inputs{in.q, in.k, in.v, in.bias, {}, {}, {}, {}};
    std::vector sized{in.q, in.k};
    if (cache) {
        inputs[6] = cache->keys.past;
        inputs[7] = cache->values.past;
        sized.emplace_back(cache->keys.past);
    }
    if (!causal)
        inputs[5] = block.scores.bias(r, heads, sized, takesBias(r, heads, 1, false) ? BiasForm::Any : BiasForm::Whole);
    if (in.repeats > 1) {
        inputs[0] = r.arranged(in.q, alongSequence(heads, in.repeats));
        inputs[5] = isGiven(inputs[5]) ? biasAlongSequence(r, inputs[5], heads, in.repeats) : inputs[5];
    }
    std::vector<Attribute> attributes{{"scale", static_cast<float>(in.scale * block.scores.scale(r))},
                                      {"num_heads", heads.count / in.repeats}};
    if (isUnidirectional)
        attributes.insert(attributes.end(), {{"unidirectional", 1}, {"mask_filter_value", -3.4e38F}});
    r.premises.append_range(causal.value_or(CausalMask()).nodes);
    const Operand out = r.make("com.microsoft.MultiHeadAttention", inputs, attributes);
    if (cache)
        addPresentOutputs(r, *cache, in.k);
    return in.repeats > 1 ? r.arranged(out, sideBySide(heads, in.repeats)) : out;
}

/// Whether each query has a finite score, because the masks are finite or leave it its own key.
bool hasFiniteScores(Rewrite& r, const AttentionBlock& block) {
    if (areFiniteScores(r.model, r[block.scores.masked]))
        return true;
    const Heads heads = *block.heads(r);
    const auto mask = block.scores.causal(r, heads, CausalMask::Padding::Possible);
    if (!mask || (mask->hidden != 0 && !(heads.keys - heads.queries).isAtLeast(0)))
        return false;
    r.premises.append_range(mask->nodes);
    return true;
}

/// MultiHeadAttention has no cap. The standard operator has one, which ONNX Runtime applied after the mask until 1.27.
MaybeObjection objectionToCap(const Site& site, const Pattern& capped) {
    if (!site.has(capped))
        return {};
    return no(site[capped], "{} caps the scores, which only group-query-attention can fuse", site.nodeName(capped));
}

const BuiltIn<Fusion> attentionFusion([] -> Fusion {
    const AttentionBlock block;
    std::vector<Condition> conditions = block.conditions();
    conditions.emplace_back([=](const Site& site) { return objectionToCap(site, block.scores.capped); });
    return {.name = "attention",
            .phase = Phase::Blocks,
            .formula = "softmax(scale · Q·Kᵀ + mask) · V, with its split into heads, its cache and their merge",
            .becomes = "MultiHeadAttention, or Attention for the target onnx",
            .pattern = block.pattern(),
            .hallmarks = {block.scores.softmax},
            .parts = block.parts(),
            .where = conditions,
            .replacement = [=](Rewrite& r) {
                Operand out = r.target.onlyStandard ? standardAttention(r, block) : multiHeadAttention(r, block);
                if (r.has(block.scores.withoutNaN) && !hasFiniteScores(r, block))
                    out = r.make("Where",
                                 {r.make("IsNaN", {out}), r.constant(Tensor::of(r.facts(block.q).type, {}, {0})), out});
                return block.finish(r, out);
            }};
});

} // namespace
} // namespace fuselens::fusions
