#include "core/fuse/fusions/parts/standard_attention.h"

#include "core/fuse/fusions/parts/scores.h"

#include <algorithm>
#include <cmath>

namespace fuselens::patterns {
namespace {

/// Whether the node has only the attributes of opset 23, and gives the present exactly if it takes a past.
bool isPlainAttention(const Node& node) {
    constexpr std::array<std::string_view, 7> known{
        "scale", "is_causal", "softcap", "q_num_heads", "kv_num_heads", "softmax_precision", "qk_matmul_output_mode"};
    const auto isLikePast = [&](ValueId id) { return !id == !node.input(4); };
    return !node.output(3) &&
           std::ranges::all_of(std::array{node.input(5), node.output(1), node.output(2)}, isLikePast) &&
           std::ranges::all_of(node.attributes,
                               [&](const Attribute& own) { return std::ranges::contains(known, own.name); });
}

/// The shape B×N×S×H of an operand, which at rank 3 has `count` heads. Nothing unless N and H are known.
std::optional<Shape> shapeByHead(const Facts& operand, std::int64_t count) {
    Shape shape = operand.shape.value_or(Shape());
    if (const auto size = shape.size() == 3 && count > 0 ? exactQuotient(shape[2], count) : std::nullopt)
        shape = {shape[0], count, shape[1], *size};
    const bool isKnown = shape.size() == 4 && shape[1].value() && shape[3].value() && !mayBeEmpty(shape);
    return isKnown ? std::optional(shape) : std::nullopt;
}

bool mayDifferByHead(const Facts& mask) {
    return !mask.shape || (mask.shape->size() >= 3 && mask.shape->end()[-3] != 1);
}

} // namespace

std::optional<StandardAttention::Layout> StandardAttention::sizes(const Site& site) const {
    const Node& own = site.node(node);
    const auto queries = shapeByHead(site.facts(q), own.integer("q_num_heads", 0));
    const auto keys = shapeByHead(site.facts(k), own.integer("kv_num_heads", 0));
    const auto values = shapeByHead(site.facts(v), own.integer("kv_num_heads", 0));
    if (!isPlainAttention(own) || !queries || !keys || !values || site.facts(k).rank() != site.facts(q).rank() ||
        site.facts(v).rank() != site.facts(q).rank() || (*keys)[0] != (*queries)[0] || (*keys)[3] != (*queries)[3] ||
        !std::ranges::equal(*keys | std::views::take(3), *values | std::views::take(3)) ||
        !exactQuotient((*queries)[1], (*keys)[1]) || (site.has(pastKeys) && site.facts(pastKeys).rank() != 4))
        return {};
    Layout found{.heads = {(*queries)[0], *(*queries)[1].value(), (*queries)[2], (*keys)[2], *(*keys)[3].value(),
                           *(*values)[3].value()},
                 .keyHeads = *(*keys)[1].value()};
    if (site.has(pastKeys)) {
        found.heads.keys = site.shape(pastKeys)[2] + (*keys)[2];
        found.cache = {
            {site[pastKeys], site[k], own.output(1)}, {site[pastValues], site[v], own.output(2)}, 1, (*keys)[2]};
    }
    return found;
}

std::optional<StandardAttention::Layout> StandardAttention::layout(const Site& site, bool isMerged) const {
    auto found = sizes(site);
    if (!found || found->cache || site.facts(q).rank() == 3)
        return found;
    Heads shared = found->heads;
    shared.count = found->keyHeads;
    const HeadOperand keys = HeadOperand::of(site.model, site[k]);
    const HeadOperand values = HeadOperand::of(site.model, site[v]);
    const std::int64_t repeats = sharedRepeats(shared, keys, values);
    // With shared key heads, ONNX Runtime 1.24 refuses a mask for each head.
    if (repeats > 1 && site.has(mask) && mayDifferByHead(site.facts(mask)))
        return found;
    // A past would shift what `is_causal` hides.
    if (isMerged && site.node(node).integer("is_causal", 0) == 0)
        found->cache = Cache::of(site, shared, keys, values, {site[q], site[site.has(mask) ? mask : q]});
    if (found->cache || (keys.sourceOf(isMerged, repeats) && values.sourceOf(isMerged, repeats)))
        found->repeats = repeats;
    return found;
}

bool StandardAttention::mergesHeads(const Site& site, ValueId id) const {
    const auto found = sizes(site);
    return found && site.facts(node).rank() == 4 && putsHeadsSideBySide(site, found->heads, node, merged, id);
}

std::array<HeadOperand, 3> StandardAttention::sources(const Site& site, const Layout& layout) const {
    return {HeadOperand::of(site.model, site[q]),
            HeadOperand::of(site.model, layout.cache ? layout.cache->keys.added : site[k]),
            HeadOperand::of(site.model, layout.cache ? layout.cache->values.added : site[v])};
}

std::int64_t StandardAttention::countMerged(const Site& site, const Layout& layout) const {
    const auto [queries, keys, values] = sources(site, layout);
    const std::int64_t repeats = layout.cache ? 1 : layout.repeats;
    return std::ranges::count_if(
        std::array{queries.sourceOf(true, 1), keys.sourceOf(true, repeats), values.sourceOf(true, repeats)},
        std::identity());
}

std::array<Operand, 3> StandardAttention::operands(Rewrite& r, const Layout& layout, bool isMerged) const {
    if (r.facts(q).rank() == 3)
        return {r[q], r[k], r[v]};
    if (layout.cache && !r.has(pastKeys)) {
        r.premises.append_range(
            std::array{r.model[layout.cache->keys.present].producer, r.model[layout.cache->values.present].producer});
        for (const Pattern& joined : {k, v})
            for (const View& view : r.views(joined))
                if (view.source == layout.cache->keys.present || view.source == layout.cache->values.present)
                    r.premises.append_range(view.nodes);
    }
    const auto [queries, keys, values] = sources(r, layout);
    const std::int64_t repeats = layout.cache ? 1 : layout.repeats;
    double scale = 1; // these views pass no factors, so it stays 1
    return {isMerged ? queries.take(r, true, 1, scale) : q, keys.take(r, isMerged, repeats, scale),
            values.take(r, isMerged, repeats, scale)};
}

std::optional<CausalMask> StandardAttention::causal(const Site& site, const Layout& layout) const {
    const Node& own = site.node(node);
    std::optional<CausalMask> found = CausalMask();
    if (site.has(mask)) {
        // From opset 24 on, a mask that is shorter than the keys hides the rest.
        if (site.facts(mask).rank().value_or(0) == 0 || (layout.heads.keys - site.shape(mask).back()).isAtLeast(1) ||
            (site.shape(mask).back() == 1 && layout.heads.keys != 1))
            return {};
        found = CausalMask::of(site.model, site[mask], own.graph, layout.heads.queries, layout.heads.keys,
                               CausalMask::Padding::AssumedAway);
        if (found && site.facts(mask).type == ElementType::Bool)
            for (double* number : {&found->shown, &found->hidden})
                *number = *number != 0 ? 0 : -INFINITY;
    }
    const bool hidesOrNot = found && (found->hidden == 0 || found->hidden <= maskingScore);
    if (!hidesOrNot || found->shown != 0)
        return {};
    if (own.integer("is_causal", 0) != 0)
        found->hidden = -INFINITY;
    return found;
}

} // namespace fuselens::patterns
