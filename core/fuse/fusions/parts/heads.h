// The sizes and the key-value cache of an attention block, and its operands in the layouts that fused operators take. B
// is the batch, N the number of heads, H their size, S the number of queries and T the number of keys.
#pragma once

#include "core/fuse/fusions/parts/head_operand.h"
#include "core/fuse/match/conditions.h"

namespace fuselens::patterns {

/// Q is B×N×S×H, Kᵀ is B×N×H×T and V is B×N×T×Hᵥ, each perhaps with B·N as one axis.
struct Heads {
    Dim batch;
    std::int64_t count = 0;
    Dim queries;
    Dim keys;
    std::int64_t size = 0;
    std::int64_t valueSize = 0;

    /// `hint` is the number of heads if the shapes of the scores show it, and else 0.
    static std::expected<Heads, Objection> of(const Site& site, const Pattern& q, const Pattern& kt, const Pattern& v,
                                              std::int64_t hint);

    /// Whether a shape starts with B×N or B·N, and has two more axes.
    bool isPrefixOf(const Shape& shape) const;
    Shape merged() const { return {batch, queries, count * valueSize}; }
};

/// A key-value cache: K and V are each a Concat of the past ones and the new ones.
struct Cache {
    struct Part {
        ValueId past;
        ValueId added;
        ValueId present;
    };

    Part keys;
    Part values;
    /// How many heads of Q share one head of the cache.
    std::int64_t repeats = 1;
    /// How many keys are new.
    Dim length;
    /// Shape nodes that read the joined keys or values, and whose results follow from the sizes of the parts.
    std::vector<NodeId> shapeReaders;

    /// Nothing if there is no cache, or if a `needed` value depends on it other than through `shapeReaders`. The fused
    /// node reads those values and produces the cache, so that would close a cycle.
    static std::optional<Cache> of(const Site& site, const Heads& heads, const Pattern& kt, const Pattern& v,
                                   std::vector<ValueId> needed);
    static std::optional<Cache> of(const Site& site, const Heads& heads, const HeadOperand& k, const HeadOperand& v,
                                   std::vector<ValueId> needed);
};

struct AttentionOperands {
    Operand q;
    Operand k;
    Operand v;
    /// The biases of all three projections, for ONNX Runtime's operator to add.
    Operand bias;
    /// How many heads of Q share one of K and V.
    std::int64_t repeats = 1;
    /// The product of the factors that were bypassed.
    double scale = 1;
};

/// What the fused operator can take.
struct OperandForms {
    bool maySkipRepeats = true;
    bool mayHaveRank4 = true;
    bool mayAddBiases = true;
    /// With a cache, K and V are only the new keys and values.
    std::optional<Cache> cache;
};

/// Looks behind the splitting, scaling and repeating of heads for the operands that need the fewest nodes.
AttentionOperands operandsOf(Rewrite& r, const Heads& heads, const Pattern& q, const Pattern& kt, const Pattern& v,
                             const OperandForms& forms);

/// How often each head of K and V is repeated.
std::int64_t repeatsOf(const Site& site, const Heads& heads, const Pattern& kt, const Pattern& v);
std::int64_t sharedRepeats(const Heads& heads, const HeadOperand& keys, const HeadOperand& values);

/// Whether `id`, the value of `merged`, is the heads of `context` side by side, by nodes that serve nothing else.
bool putsHeadsSideBySide(const Site& site, const Heads& heads, const Pattern& context, const Pattern& merged,
                         ValueId id);

/// Stacks the G query heads that share a key head as further rows of one head: B×S×N·H becomes B×G·S×N/G·H.
Arrangement alongSequence(const Heads& heads, std::int64_t repeats);
/// Undoes `alongSequence` on the result.
Arrangement sideBySide(const Heads& heads, std::int64_t repeats);

} // namespace fuselens::patterns
