// Proves that masked attention scores are finite, so that their Softmax gives no NaN.
#pragma once

#include "core/model/graph/model.h"

namespace fuselens {

/// Whether the value is one product of matrices, scaled and masked by numbers that are provably finite and whose sum
/// cannot overflow. The product itself is taken to be finite, and far from the limits of its type.
bool areFiniteScores(const Model& model, ValueId scores);

} // namespace fuselens
