// The changes to the nodes around a layer that its rounding calls for: a corrected bias, and a smoothed input.
#pragma once

#include "core/shrink/forms/layer_writer.h"

namespace fuselens {

/// Adds the layer's `biasShifts` to its bias, if it has a constant one.
void correctBias(const LayerWriter& writer);

/// Whether gains for this input of so many products are likely to be folded.
bool mayFoldGains(const Model& model, ValueId input, std::size_t products);

/// Multiplies the input of each layer by its gains. Where nothing else reads that input, they are folded into the
/// constants of a norm or the scales of an earlier layer, which costs no time. Elsewhere a Mul is added.
void smoothInputs(std::span<LayerWriter> layers);

} // namespace fuselens
