// The pattern of a node of the standard Attention, with what surrounds it: the splitting, repeating and merging of
// heads, and the Concats of a cache.
#pragma once

#include "core/fuse/fusions/parts/heads.h"
#include "core/fuse/match/causal_mask.h"

namespace fuselens::patterns {

struct StandardAttention {
    /// The sizes of the node, and one way to give it its keys and values.
    struct Layout {
        /// The keys include those of the node's own past.
        Heads heads;
        /// The number of heads in the node's K and V.
        std::int64_t keyHeads = 0;
        /// How often each of those occurs, if the repeating can be left out.
        std::int64_t repeats = 1;
        /// The node's own past and present, or Concats that it could absorb.
        std::optional<Cache> cache;

        /// How many heads of Q share one of K and V, without the repeats.
        std::int64_t sharing() const { return heads.count / keyHeads * repeats; }
    };

    Pattern q = value("Q");
    Pattern k = value("K");
    Pattern v = value("V");
    Pattern mask = value("mask");
    Pattern pastKeys = value("past K");
    Pattern pastValues = value("past V");
    Pattern node = op("Attention", {q, k, v, optional(mask), optional(pastKeys), optional(pastValues)});
    /// The node's result with its heads put side by side, if `mergesHeads` holds.
    Pattern merged = viewOf(node, 3);

    /// The layout for operands of rank 3 if `isMerged`, and else for those of rank 4, which leaves Concats as they are.
    /// Nothing if the sizes are not known, or the node has an attribute or a result that the layout would affect.
    std::optional<Layout> layout(const Site& site, bool isMerged) const;
    bool mergesHeads(const Site& site, ValueId id) const;
    /// How many of Q, K and V are at hand with their heads merged.
    std::int64_t countMerged(const Site& site, const Layout& layout) const;
    /// Q and the new K and V, for a layout that was made with the same `isMerged`.
    std::array<Operand, 3> operands(Rewrite& r, const Layout& layout, bool isMerged) const;
    /// What the mask and `is_causal` hide without padding, if that is at most the later keys and those before a window.
    std::optional<CausalMask> causal(const Site& site, const Layout& layout) const;

private:
    std::optional<Layout> sizes(const Site& site) const;
    std::array<HeadOperand, 3> sources(const Site& site, const Layout& layout) const;
};

} // namespace fuselens::patterns
