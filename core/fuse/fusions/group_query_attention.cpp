// Fuses a decoder's attention into GroupQueryAttention, which computes the causal mask itself.
#include "core/fuse/fusions/parts/fusion_file.h"
#include "core/fuse/fusions/parts/grouped_queries.h"
#include "core/fuse/fusions/parts/standard_attention.h"

namespace fuselens::fusions {
namespace {

/// The three forms of a decoder's attention. Only one of them is in any site.
struct DecoderAttention {
    AttentionBlock block;
    CachedAttention fused;
    StandardAttention standard;

    Pattern pattern() const {
        const auto mergesHeads = [*this](const Site& site, ValueId id) { return standard.mergesHeads(site, id); };
        return oneOf({block.pattern(), fused.pattern, suchThat(standard.merged, mergesHeads), standard.node});
    }

    /// Everything but Q, K, V and the window. Nothing unless this is attention.
    std::optional<GroupedQueries> sizes(const Site& site) const {
        if (site.has(fused.node))
            return fused.sizes(site);
        if (site.has(standard.node))
            return standard.layout(site, true).transform([&](const StandardAttention::Layout& layout) {
                const Node& node = site.node(standard.node);
                return GroupedQueries{.cache = layout.cache,
                                      .heads = layout.heads,
                                      .repeats = layout.sharing(),
                                      .scale = node.real("scale", 1 / std::sqrt(static_cast<float>(layout.heads.size))),
                                      .cap = node.real("softcap", 0)};
            });
        if (allOf(block.conditions())(site))
            return {};
        const Heads heads = *block.heads(site);
        return GroupedQueries{.cache = block.cache(site),
                              .heads = heads,
                              .repeats = repeatsOf(site, heads, block.kt, block.v),
                              .scale = block.scores.scale(site),
                              .cap = block.scores.cap(site)};
    }

    std::optional<CausalMask> causal(const Site& site, const GroupedQueries& all) const {
        if (site.has(fused.node))
            return fused.causal(site);
        const auto mask = site.has(standard.node)
                              ? standard.causal(site, *standard.layout(site, true))
                              : block.scores.causal(site, all.heads, CausalMask::Padding::AssumedAway);
        const Dim newKeys = all.cache ? all.cache->length : all.heads.keys;
        return mask && newKeys == all.heads.queries && (mask->hidden != 0 || newKeys == 1) ? mask : std::nullopt;
    }

    GroupedQueries operands(Rewrite& r) const {
        if (r.has(fused.node))
            return fused.operands(r);
        GroupedQueries all = *sizes(r);
        if (r.has(standard.node)) {
            std::tie(all.q, all.k, all.v) = standard.operands(r, *standard.layout(r, true), true);
            return all;
        }
        const AttentionOperands in = operandsOf(r, all.heads, block.q, block.kt, block.v,
                                                {.mayHaveRank4 = false, .mayAddBiases = false, .cache = all.cache});
        return {in.q, in.k, in.v, all.cache, all.heads, in.repeats, in.scale * all.scale, all.cap};
    }

    /// Gives the merged heads in `out` the layout of the pattern's value.
    Operand finish(Rewrite& r, const Operand& out) const {
        if (!r.has(standard.node))
            return r.has(fused.node) ? out : block.finish(r, out);
        r.rebuildShapeReaders();
        const Shape& shape = *r.model[r.result].facts.shape;
        const Integers swap{0, 2, 1, 3};
        return shape.size() == 4 ? r.arranged(out, {permuted(shape, swap), swap, shape}) : r.reshaped(out, shape);
    }
};

const BuiltIn<Fusion> groupQueryAttentionFusion([] -> Fusion {
    const DecoderAttention decoder;
    const auto isDecoder = [=](const Site& site) -> MaybeObjection {
        if (const auto all = decoder.sizes(site); all && (all->repeats > 1 || all->cache))
            return {};
        return no(site.result, "this is no attention with a cache or shared key heads");
    };
    const auto fitsKernel = [=](const Site& site) -> MaybeObjection {
        const GroupedQueries all = *decoder.sizes(site);
        if (!decoder.causal(site, all))
            return unknown(site.result, "nothing shows that, without padding, each query sees just its own key and "
                                        "those before, or a fixed number of them");
        if (all.heads.size % 8 != 0 || all.heads.size != all.heads.valueSize)
            return no(site.result,
                      "its heads have the size {}, and the kernel needs one multiple of 8 for keys and values",
                      all.heads.size);
        if (!fitsScale(all.scale) || all.cap < 0)
            return no(site.result, "its scale and any cap must be positive");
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
        .pattern = decoder.pattern(),
        .hallmarks = {decoder.block.scores.softmax, decoder.fused.node, decoder.standard.node},
        .parts = decoder.block.parts(),
        .given = {isDecoder},
        .where = {fitsKernel},
        .replacement = [=](Rewrite& r) {
            GroupedQueries all = decoder.operands(r);
            const CausalMask mask = *decoder.causal(r, all);
            r.premises.append_range(mask.nodes);
            r.ones = mask.ones;
            all.window = mask.window;
            return decoder.finish(r, all.make(r));
        }};
});

} // namespace
} // namespace fuselens::fusions
