// The pattern of attention as exporters write it out, softmax(scale · Q·Kᵀ + mask) · V, and its conditions.
#pragma once

#include "core/fuse/fusions/parts/scores.h"
#include "core/fuse/match/fusion.h"

namespace fuselens::patterns {

struct AttentionBlock {
    Pattern q = scaledValue("Q");
    Pattern kt = scaledValue("Kᵀ");
    Pattern v = value("V");
    Scores scores{op("MatMul", {q, kt})};
    Pattern context = op("MatMul", {scores.weights, v});
    Pattern merged = viewOf(context, 4);

    /// The block, with the merge of the heads if there is one.
    Pattern pattern() const;
    std::vector<Part> parts() const;
    /// The conditions under which the nodes are attention. The functions below rely on them.
    std::vector<Condition> conditions() const;

    std::expected<Heads, Objection> heads(const Site& site) const {
        return Heads::of(site, q, kt, v, scores.headsShown(site));
    }
    std::optional<Cache> cache(const Site& site) const;
    /// Reshapes and transposes the output of a fused operator to the layout of the pattern's value.
    Operand finish(Rewrite& r, const Operand& out) const;
};

/// Lets outputs 1 and 2 of the last new node replace the cache's Concats. `newKeys` is that node's key input.
void addPresentOutputs(Rewrite& r, const Cache& cache, const Operand& newKeys);

} // namespace fuselens::patterns
