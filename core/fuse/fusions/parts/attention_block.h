// Attention as exporters write it out.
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

    /// With the merge of the heads, if there is one.
    Pattern pattern() const;
    std::vector<Part> parts() const;
    /// Under which it is attention. All below relies on them.
    std::vector<Condition> conditions() const;

    std::expected<Heads, Objection> heads(const Site& site) const {
        return Heads::of(site, q, kt, v, scores.headsShown(site));
    }
    std::optional<Cache> cache(const Site& site) const;
    /// The result of a fused operator, in the form of the pattern's.
    Operand finish(Rewrite& r, const Operand& out) const;
};

/// The node made last gives the keys and values that were joined. `newKeys` is its operand.
void addPresentOutputs(Rewrite& r, const Cache& cache, const Operand& newKeys);

} // namespace fuselens::patterns
