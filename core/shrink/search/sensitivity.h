// Estimates how much each layer's rounding costs the outputs, in a number of runs that does not grow with the model.
//
// A runtime gives no gradients, and a run for each layer would be quadratic. But small disturbances add up, and those
// of two layers move the outputs in unrelated directions. So each layer is disturbed in just two of the runs, a pair of
// its own, and in the same way in both. All that those two runs have in common is then that layer, and the inner
// product of their deviations is its loss. 32 runs have 496 pairs.
//
// The other layers of the two runs are noise, so a second round takes other pairs, and disturbs each layer less the
// more sensitive it seemed. A model with few layers and few results has no room for that, and gets a run for each.
#pragma once

#include "core/shrink/rounding/rounding.h"
#include "core/shrink/search/reference.h"

namespace fuselens {

struct Disturbance {
    const Layer* layer = nullptr;
    /// The weights are moved a part of the way to these.
    const RoundedLayer* rounded = nullptr;
};

/// The loss that each disturbance would cause in full. With `byClassScores` that is about their KL divergence, and
/// else 1 - cosine of all floats that are measured. `work` is the number of multiplications in one run.
std::vector<double> lossesOf(const std::vector<Disturbance>& disturbances, const Reference& reference,
                             bool byClassScores, double work, const Progress& progress);

} // namespace fuselens
