// Builds a GroupQueryAttention from a decoder's attention, which is written out or already one node.
#pragma once

#include "core/fuse/fusions/parts/attention_block.h"

namespace fuselens::patterns {

struct GroupedQueries {
    /// Q, K and V are B×S×N·H, with their heads merged.
    Operand q;
    Operand k;
    Operand v;
    std::optional<Cache> cache;
    Heads heads;
    std::int64_t repeats = 1;
    double scale = 1;
    /// See `Scores::cap` and `CausalMask::window`.
    double cap = 0;
    std::int64_t window = 0;

    /// Makes the node, and fuses the rotary embeddings of Q and K into it if it can compute them.
    Operand make(Rewrite& r) const;
};

/// The pattern of a MultiHeadAttention with a cache or shared key heads, as the fusion `attention` writes it.
struct CachedAttention {
    Pattern q = value("Q");
    Pattern k = value("K");
    Pattern v = value("V");
    Pattern bias = value("mask");
    Pattern pastKeys = value("past K");
    Pattern pastValues = value("past V");
    Pattern node = msOp("MultiHeadAttention",
                        {q, k, v, omitted(), omitted(), optional(bias), optional(pastKeys), optional(pastValues)});
    /// The nodes that undo `alongSequence`.
    Pattern sorted = viewOf(node, 3);
    Pattern plain = oneOf({sorted, node});
    Pattern pattern = oneOf({op("Where", {op("IsNaN", {plain}), 0.0, plain}), plain});

    /// Everything but Q, K and V. Nothing unless the pattern's value is the result of all heads, merged.
    std::optional<GroupedQueries> sizes(const Site& site) const;
    std::optional<CausalMask> causal(const Site& site) const;
    GroupedQueries operands(Rewrite& r) const;
};

} // namespace fuselens::patterns
