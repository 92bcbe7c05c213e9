// Fuses a decoder's attention into GroupQueryAttention, which computes the causal mask itself.
#include "core/fuse/fusions/parts/fusion_file.h"
#include "core/fuse/fusions/parts/grouped_queries.h"

namespace fuselens::fusions {

const BuiltIn<Fusion> groupQueryAttentionFusion([] -> Fusion {
    const AttentionBlock block;
    const CachedAttention fused;
    const auto isDecoder = [=](const Site& site) -> MaybeObjection {
        const bool holds = site.has(fused.node)
                               ? fused.sizes(site).has_value()
                               : !allOf(block.conditions())(site) &&
                                     (repeatsOf(site, *block.heads(site), block.kt, block.v) > 1 || block.cache(site));
        return holds ? MaybeObjection() : no(site.result, "this is no attention with a cache or shared key heads");
    };
    const auto headsOf = [=](const Site& site) {
        return site.has(fused.node) ? fused.sizes(site)->heads : *block.heads(site);
    };
    const auto maskOf = [=](const Site& site) -> std::optional<CausalMask> {
        if (site.has(fused.node))
            return fused.causal(site);
        const Heads heads = *block.heads(site);
        const auto mask = block.scores.causal(site, heads, CausalMask::Padding::AssumedAway);
        const Dim newKeys =
            block.cache(site).transform([](const Cache& cache) { return cache.length; }).value_or(heads.keys);
        return mask && newKeys == heads.queries && (mask->hidden != 0 || heads.queries == 1) ? mask : std::nullopt;
    };
    const auto fitsKernel = [=](const Site& site) -> MaybeObjection {
        if (!maskOf(site))
            return unknown(site.result,
                           "nothing shows that, without padding, each query sees just its own key and those before");
        if (const Heads heads = headsOf(site); heads.size % 8 != 0 || heads.size != heads.valueSize)
            return no(site.result,
                      "its heads have the size {}, and the kernel needs one multiple of 8 for keys and values",
                      heads.size);
        return {};
    };
    return {
        .name = "group-query-attention",
        .phase = Phase::Leftovers,
        .formula =
            "a decoder's attention, with its cache, its shared key heads, its causal mask and its rotary embeddings",
        .becomes = "GroupQueryAttention",
        .assumes = "each call has one sequence, and no padding: the attention mask is no longer read",
        .isForOneSequence = true,
        .pattern = oneOf({block.pattern(), fused.pattern}),
        // Only one of the two is in any site.
        .hallmarks = {block.scores.softmax, fused.node},
        .parts = block.parts(),
        .given = {isDecoder},
        .where = {fitsKernel},
        .replacement = [=](Rewrite& r) {
            const CausalMask mask = *maskOf(r);
            r.premises.append_range(mask.nodes);
            r.ones = mask.ones;
            if (r.has(fused.node))
                return fused.operands(r).make(r);
            const auto cache = block.cache(r);
            const AttentionOperands in = operandsOf(r, headsOf(r), block.q, block.kt, block.v,
                                                    {.mayHaveRank4 = false, .mayAddBiases = false, .cache = cache});
            const double scale = in.scale * block.scores.scale(r);
            return block.finish(r, GroupedQueries{in.q, in.k, in.v, cache, headsOf(r), in.repeats, scale}.make(r));
        }};
});

} // namespace fuselens::fusions
