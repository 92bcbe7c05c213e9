// Tensors whose last axis is taken in pairs: as two halves, or as neighbours.

#pragma once

#include "core/fuse/match/conditions.h"
#include "core/model/operators/shape_rules.h"

namespace fuselens::patterns {

enum class Pairing { Halves, Neighbours };

/// A Slice of `x`, or any output of a Split of it.
Pattern partOf(const Pattern& x);
/// What such a part takes of the last axis. Nothing if it cuts another.
std::optional<Stride> strideOfPart(const Model& model, ValueId part);

/// `first` and `second`, both from `partOf(x)`, are the halves of the last axis of `x`, or its even and odd elements.
Condition arePairsOf(const Pattern& x, const Pattern& first, const Pattern& second, Pairing pairing);

/// The nodes that show the two elements of each pair in the value's last axis to be equal.
std::expected<std::vector<NodeId>, Objection> whyPairsAreEqual(const Model& model, ValueId value, Pairing pairing);

} // namespace fuselens::patterns
