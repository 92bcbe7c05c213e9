// The sizes of an attention block, and its operands in the forms that the fused operators take.

#pragma once

#include "core/match/conditions.h"
#include "core/match/rewrite.h"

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
    bool leads(const Shape& shape) const;
    Shape merged() const { return {batch, queries, count * valueSize}; }
};

struct AttentionOperands {
    Operand q;
    Operand k;
    Operand v;
    /// The biases of all three projections, for ONNX Runtime's operator to add.
    Operand bias;
    std::int64_t keyHeads = 0;
    /// The product of the factors that were passed over.
    double scale = 1;
};

/// Looks behind the splitting, scaling and repeating of heads for the operands that need the fewest nodes. With
/// `mayShareHeads`, the operator is left to repeat the heads of K and V.
AttentionOperands operandsOf(Rewrite& r, const Heads& heads, const Pattern& q, const Pattern& kt, const Pattern& v,
                             bool mayShareHeads);

/// Whether a factor can go into the fused operators' scale, which is a positive float32, together with a few others.
bool fitsScale(double factor);

} // namespace fuselens::patterns
