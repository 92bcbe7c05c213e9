// Moves scale between the input of a product and its weights (SmoothQuant, AWQ).
//
// If one channel of the input is 100 times as large as the rest, 8 bits leave only a few codes for the rest. Dividing
// that channel by 30 and multiplying its weights by 30 gives the same product with finer steps for the input, and
// coarser ones for the weights. The best strength differs by layer and by form, so several are tried on an estimate of
// both errors.
#pragma once

#include "core/shrink/rounding/grid.h"
#include "core/shrink/rounding/histogram.h"
#include "core/shrink/rounding/input_moments.h"
#include "core/shrink/rounding/layer_weights.h"

namespace fuselens {

/// A factor for each channel of a product's input. Empty if all are 1.
using Gains = std::vector<float>;

/// As much of a layer's weights as the search needs.
struct WeightSample {
    explicit WeightSample(const LayerWeights& weights);

    Matrix someRows;
    std::int64_t rows = 0;
    std::vector<float> columnSquares;
};

/// The gains that suit all the layers that read one input. Unless they `mayFold`, they cost a Mul and must gain more.
Gains smoothingFor(const InputMoments& input, const std::vector<WeightSample>& layers, const Grid& grid, bool mayFold);

/// The mean squared error that the grid's rounding causes in each channel of the input, measured before the gains.
std::vector<float> inputNoiseOf(const InputMoments& input, const Gains& gains, const Grid& grid);

/// The range of the input on all samples, after the gains.
ValueRange smoothedRangeOf(const InputMoments& input, const Gains& gains);

} // namespace fuselens
