#include "core/fuse/fusions/parts/grouped_queries.h"

#include <algorithm>
#include <cmath>

namespace fuselens::patterns {
namespace {

/// A RotaryEmbedding whose tables start with the rows for the tokens of the first sequence.
struct TokenRotary {
    const Node* node = nullptr;
    std::array<ValueId, 2> tables;
    ValueId positions;
};

std::optional<TokenRotary> rotaryOf(const Model& model, const Operand& operand) {
    const auto* id = std::get_if<ValueId>(&operand);
    const Node* node = id ? model.producerOf(*id) : nullptr;
    if (!node || node->hasReferences() || !std::ranges::all_of(node->inputs, &ValueId::operator bool))
        return {};
    if (node->is("RotaryEmbedding") && node->inputs.size() == 3 && model[node->input(1)].facts.rank() == 3 &&
        model[node->input(1)].facts.shape->back().value() &&
        model[node->input(2)].facts.shape == model[node->input(1)].facts.shape)
        return TokenRotary{node, {node->input(1), node->input(2)}};
    if (node->fullOp() != "com.microsoft.RotaryEmbedding" || node->inputs.size() != 4 ||
        model[node->input(2)].facts.rank() != 2)
        return {};
    const Node* reshape = model.producerOf(node->input(1));
    const Node* range = reshape && reshape->is("Reshape") ? model.producerOf(reshape->input(0)) : nullptr;
    const bool counts = range && range->is("Range") && range->inputs.size() == 3 &&
                        model[range->input(0)].facts.number() == 0 && model[range->input(2)].facts.number() == 1;
    if (!counts && model[node->input(1)].facts.integers() != Integers{0})
        return {};
    return TokenRotary{node, {node->input(2), node->input(3)}, node->input(1)};
}

bool rotateAlike(const Model& model, const TokenRotary& a, const TokenRotary& b, const Heads& heads) {
    constexpr std::int64_t unit = 16;
    const auto agree = [&](const char* name) { return a.node->integer(name, 0) == b.node->integer(name, 0); };
    const Dim width = model[a.tables[0]].facts.shape->back() * 2;
    const std::int64_t stated = a.node->integer("rotary_embedding_dim", 0);
    const auto hasTheseHeads = [&](const Node* node) {
        const Facts& x = model[node->input(0)].facts;
        return stated > 0 ? x.rank() == 3 && x.shape->back() == Dim(node->integer("num_heads", 0)) * heads.size
                          : width == heads.size;
    };
    return a.tables == b.tables && agree("interleaved") && agree("rotary_embedding_dim") && heads.size % unit == 0 &&
           exactQuotient(width, unit) && (stated == 0 || width == stated) && hasTheseHeads(a.node) &&
           hasTheseHeads(b.node);
}

Operand tableAsMatrix(Rewrite& r, ValueId table) {
    const Shape& shape = *r.model[table].facts.shape;
    return shape.size() == 2 ? table : r.make("Reshape", {table, r.ints({-1, *shape.back().value()})});
}

} // namespace

Operand GroupedQueries::make(Rewrite& r) const {
    const auto rotaryQ = rotaryOf(r.model, q);
    const auto rotaryK = rotaryOf(r.model, k);
    const Node withRotary{
        .op = "GroupQueryAttention", .domain = std::string(microsoftDomain), .attributes = {{"do_rotary", 1}}};
    const bool fusesRotary = rotaryQ && rotaryK && rotateAlike(r.model, *rotaryQ, *rotaryK, heads) &&
                             !r.target.brokenRestriction(r.model.operatorOf(withRotary), withRotary, {});
    const Operand past = cache ? cache->keys.past : ValueId();
    std::vector<Operand> sized{fusesRotary ? rotaryK->node->input(0) : k};
    if (cache)
        sized.push_back(past);
    const Operand total = r.cast(r.sizes({heads.keys}, sized).value(), ElementType::Int32);
    const Operand last = r.make("Sub", {total, r.constant(Tensor::of(ElementType::Int32, {1}, {1}))});
    std::vector inputs{q,
                       k,
                       v,
                       past,
                       Operand(cache ? cache->values.past : ValueId()),
                       r.make("Expand", {last, r.sizes({heads.batch}, sized).value()}),
                       total};
    std::vector<Attribute> attributes{
        {"num_heads", heads.count}, {"kv_num_heads", heads.count / repeats}, {"scale", static_cast<float>(scale)}};
    if (cap > 0)
        attributes.push_back({"softcap", static_cast<float>(cap)});
    // Up to 1.23, ONNX Runtime takes the window as one key longer. Those releases refuse the second attribute.
    if (window > 0)
        attributes.insert(attributes.end(), {{"local_window_size", window}, {"k_quant_type", "NONE"}});

    if (fusesRotary) {
        inputs[0] = rotaryQ->node->input(0);
        inputs[1] = rotaryK->node->input(0);
        for (const TokenRotary& rotary : {*rotaryQ, *rotaryK}) {
            r.premises.push_back(r.model[rotary.node->output(0)].producer);
            for (const ValueId id :
                 chainBehind(r.model, rotary.positions, 2, [](const Node& step) { return step.input(0); }))
                if (r.model[id].producer)
                    r.premises.push_back(r.model[id].producer);
        }
        // The tables have just the rows of the new tokens, which the kernel looks for after those of the cache.
        const Operand pads = cache ? r.sizes({heads.keys - heads.queries, 0, 0, 0}, sized).value() : Operand();
        for (const ValueId table : rotaryQ->tables) {
            const Operand rows = tableAsMatrix(r, table);
            inputs.push_back(cache ? r.makeNode({.op = "Pad", .opset = 11}, {rows, pads}) : rows);
        }
        attributes.insert(attributes.end(),
                          {{"do_rotary", 1}, {"rotary_interleaved", rotaryQ->node->integer("interleaved", 0)}});
    }
    const Operand out = r.make("com.microsoft.GroupQueryAttention", inputs, attributes);
    if (cache)
        addPresentOutputs(r, *cache, inputs[1]);
    for (std::size_t index = 1; !cache && index <= 2; ++index)
        r.output(index, {r.factsOf(k).type, Shape{heads.batch, heads.count / repeats, heads.keys, heads.size}});
    return out;
}

std::optional<GroupedQueries> CachedAttention::sizes(const Site& site) const {
    const Node& own = site.node(node);
    if (site.facts(q).rank() != 3 || site.facts(k).rank() != 3 || site.facts(v).shape != site.facts(k).shape ||
        own.output(3))
        return {};
    const bool hasCache = site.has(pastKeys);
    const Dim queries = site.shape(k)[1];
    const std::int64_t repeats = exactQuotient(site.shape(q)[1], queries).and_then(&Dim::value).value_or(0);
    if (hasCache ? site.facts(pastKeys).rank() != 4 || !site.has(pastValues) || !own.output(1) || !own.output(2)
                 : repeats < 2 || own.outputs.size() > 1)
        return {};
    const std::int64_t keyHeads = own.integer("num_heads", 0);
    const std::int64_t size = exactQuotient(site.shape(k)[2], keyHeads).and_then(&Dim::value).value_or(0);
    const Heads heads{site.shape(q)[0],
                      keyHeads * repeats,
                      queries,
                      hasCache ? site.shape(pastKeys)[2] + queries : queries,
                      size,
                      size};
    if (heads.count < 1 || size < 1 || site.model[site.result].facts.shape != heads.merged())
        return {};
    const Arrangement back = sideBySide(heads, repeats);
    if (site.has(sorted) ? site.view(sorted) != ElementOrder(back.split).transposed(back.split, back.permutation)
                         : repeats > 1)
        return {};
    const double scale = own.real("scale", 0);
    const Cache cache{{site[pastKeys], {}, own.output(1)}, {site[pastValues], {}, own.output(2)}, repeats, queries};
    return GroupedQueries{.cache = hasCache ? std::optional(cache) : std::nullopt,
                          .heads = heads,
                          .repeats = repeats,
                          .scale = scale != 0 ? scale : 1 / std::sqrt(size)};
}

std::optional<CausalMask> CachedAttention::causal(const Site& site) const {
    const GroupedQueries all = *sizes(site);
    if (!site.has(bias))
        return all.heads.queries == 1 || (all.repeats == 1 && site.node(node).integer("unidirectional", 0) != 0)
                   ? std::optional(CausalMask())
                   : std::nullopt;
    const Node* tile = site.model.producerOf(site[bias]);
    if (all.repeats > 1 && !(tile && tile->is("Tile") && tile->input(1) &&
                             site.model[tile->input(1)].facts.integers() == Integers{1, 1, all.repeats, 1}))
        return {};
    auto mask = CausalMask::of(site.model, all.repeats > 1 ? tile->input(0) : site[bias], site.node(node).graph,
                               all.heads.queries, all.heads.keys, CausalMask::Padding::AssumedAway);
    const bool isCausal =
        mask && mask->shown == 0 && (mask->hidden <= maskingScore || (all.heads.queries == 1 && mask->window == 0));
    if (!isCausal)
        return {};
    if (all.repeats > 1)
        mask->nodes.push_back(site.nodeId(bias));
    return mask;
}

GroupedQueries CachedAttention::operands(Rewrite& r) const {
    GroupedQueries all = *sizes(r);
    const Arrangement back = sideBySide(all.heads, all.repeats);
    const std::vector<View> views = r.views(q);
    const View* source = all.repeats > 1 ? sourceArranged(r.model, views, back) : nullptr;
    all.q = source ? r.sourceOf(*source, back.shape) : r.arranged(r[q], back);
    all.k = r[k];
    all.v = r[v];
    return all;
}

} // namespace fuselens::patterns
