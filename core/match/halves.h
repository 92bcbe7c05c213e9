// Tensors whose last axis is taken as two halves.

#pragma once

#include "core/match/conditions.h"

namespace fuselens::patterns {

/// A Slice of `x`, or any output of a Split of it.
Pattern partOf(const Pattern& x);
/// `first` and `second`, both from `partOf(x)`, are the halves of the last axis of `x`.
Condition areHalvesOf(const Pattern& x, const Pattern& first, const Pattern& second);

/// The nodes that show both halves of the value's last axis to be equal.
std::expected<std::vector<NodeId>, Objection> whyHalvesAreEqual(const Model& model, ValueId value);

} // namespace fuselens::patterns
