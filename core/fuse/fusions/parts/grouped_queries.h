// A decoder's attention as the operands of GroupQueryAttention, from its written-out form or a MultiHeadAttention.
#pragma once

#include "core/fuse/fusions/parts/attention_block.h"

namespace fuselens::patterns {

struct GroupedQueries {
    /// All three have their heads side by side.
    Operand q;
    Operand k;
    Operand v;
    std::optional<Cache> cache;
    Heads heads;
    std::int64_t repeats = 1;
    double scale = 1;

    /// The node, with the rotary embeddings of Q and K if it can take them in.
    Operand make(Rewrite& r) const;
};

/// A MultiHeadAttention with a cache or shared key heads, as `attention` writes it.
struct CachedAttention {
    Pattern q = value("Q");
    Pattern k = value("K");
    Pattern v = value("V");
    Pattern bias = value("mask");
    Pattern pastKeys = value("past K");
    Pattern pastValues = value("past V");
    Pattern node = msOp("MultiHeadAttention",
                        {q, k, v, omitted(), omitted(), optional(bias), optional(pastKeys), optional(pastValues)});
    /// The heads back in their order.
    Pattern sorted = viewOf(node, 3);
    Pattern plain = oneOf({sorted, node});
    Pattern pattern = oneOf({op("Where", {op("IsNaN", {plain}), 0.0, plain}), plain});

    /// Without the operands. Nothing unless the pattern gives the result of all heads side by side.
    std::optional<GroupedQueries> sizes(const Site& site) const;
    std::optional<CausalMask> causal(const Site& site) const;
    GroupedQueries operands(Rewrite& r) const;
};

} // namespace fuselens::patterns
