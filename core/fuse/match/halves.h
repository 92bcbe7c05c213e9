// Patterns and proofs for tensors whose last axis is taken in pairs, as in rotary embeddings and gated activations.
#pragma once

#include "core/fuse/match/conditions.h"
#include "core/model/operators/shape_rules.h"

namespace fuselens::patterns {

/// In a last axis of size n, element i is paired with i + n/2, or element 2i with 2i + 1.
enum class Pairing { Halves, Neighbours };

/// A Slice of `x`, or any output of a Split of it.
Pattern partOf(const Pattern& x);
/// The elements of the last axis that such a part takes. Nothing if it cuts another axis.
std::optional<Stride> strideOfPart(const Model& model, ValueId part);

/// `first` and `second`, both from `partOf(x)`, are the halves of the last axis of `x`, or its even and odd elements.
Condition arePairsOf(const Pattern& x, const Pattern& first, const Pattern& second, Pairing pairing);

/// Proves that both elements of each pair in the value's last axis are equal. Returns the nodes that the proof uses.
std::expected<std::vector<NodeId>, Objection> provePairsEqual(const Model& model, ValueId value, Pairing pairing);

} // namespace fuselens::patterns
