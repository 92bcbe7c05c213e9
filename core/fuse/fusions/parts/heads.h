// The sizes of an attention block, and its operands in the forms that the fused operators take.

#pragma once

#include "core/fuse/match/conditions.h"
#include "core/fuse/match/rewrite.h"

namespace fuselens::patterns {

/// Q is B×N×S×H, Kᵀ is B×N×H×T and V is B×N×T×Hᵥ, each perhaps with B·N as one axis.
struct Heads {
    Dim batch;
    std::int64_t count = 0;
    Dim queries;
    Dim keys;
    std::int64_t size = 0;
    std::int64_t valueSize = 0;

    /// `hint` is a count that the scores' shapes give, or 0.
    static std::expected<Heads, Objection> of(const Site& site, const Pattern& q, const Pattern& kt, const Pattern& v,
                                              std::int64_t hint);

    /// Whether a shape starts with B×N or B·N, and has two more axes.
    bool isPrefixOf(const Shape& shape) const;
    Shape merged() const { return {batch, queries, count * valueSize}; }
};

/// Keys and values that are the earlier ones and new ones, joined.
struct Cache {
    struct Part {
        ValueId past;
        ValueId added;
        ValueId present;
    };

    Part keys;
    Part values;
    /// How many heads of Q share one of these.
    std::int64_t repeats = 1;
    /// How many keys are new.
    Dim length;
    /// Shape nodes that read the joined keys or values, and whose results follow from the sizes of the parts.
    std::vector<NodeId> shapeReaders;

    /// Nothing if there is none, or if any of `needed` follows from it other than through those, since one node
    /// cannot both read that and give the cache.
    static std::optional<Cache> of(const Site& site, const Heads& heads, const Pattern& kt, const Pattern& v,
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
    /// The product of the factors that were passed over.
    double scale = 1;
};

/// What the fused operator can take.
struct OperandForms {
    bool maySkipRepeats = true;
    bool mayHaveRank4 = true;
    bool mayAddBiases = true;
    /// With this, K and V are only the new ones.
    std::optional<Cache> cache;
};

/// Looks behind the splitting, scaling and repeating of heads for the operands that need the fewest nodes.
AttentionOperands operandsOf(Rewrite& r, const Heads& heads, const Pattern& q, const Pattern& kt, const Pattern& v,
                             const OperandForms& forms);

/// How often each head of K and V is repeated.
std::int64_t repeatsOf(const Site& site, const Heads& heads, const Pattern& kt, const Pattern& v);

/// The queries of the heads that share a key head, one after the other as rows of one head: B×S×N·H to B×G·S×N/G·H.
Arrangement alongSequence(const Heads& heads, std::int64_t repeats);
/// The way back for the result.
Arrangement sideBySide(const Heads& heads, std::int64_t repeats);

/// Whether a factor can go into the fused operators' scale, which is a positive float32, together with a few others.
bool fitsScale(double factor);

} // namespace fuselens::patterns
