// Rounds the weights of one layer to a grid.
//
// Each block gets the scale and the zero point with the least error, which may clip its largest weights. With samples,
// the columns are then rounded one by one, and those still to come make up for the error so far (GPTQ).
#pragma once

#include "core/base/progress.h"
#include "core/base/spool.h"
#include "core/shrink/rounding/smoothing.h"

namespace fuselens {

using ValueRanges = std::map<ValueId, ValueRange>;

struct RoundedLayer {
    /// A stand-in with the right shapes, for trying out how a form is written.
    static RoundedLayer blank(const Model& model, const Layer& layer, const Grid& grid);

    /// The stored weights, moved towards the rounded ones by this share of the way.
    std::vector<float> blendedWith(const Layer& layer, float share) const;

    Grid grid;
    /// uint8, rows × width. These three are null for float16.
    TensorPtr codes;
    /// float32, rows × blocks. Those of blocks have no more digits than float16 keeps.
    TensorPtr scales;
    /// uint8, rows × blocks.
    TensorPtr zeroPoints;
    /// The codes are for an input that has been multiplied by these.
    Gains gains;
    /// For each row, what its result has lost on average. Empty without samples.
    std::vector<float> biasShifts;
    /// For a calibrated grid, the ranges of `calibratedValuesOf` each reader, and that of the input after any gains.
    ValueRanges ranges;
    ValueRange smoothedRange{};
    // Each of these is the mean squared length of a result vector, or of its error. Without observations, the inputs
    // are taken to be independent and of size 1. An error is infinite if the grid cannot hold the layer.
    double signal = 0;
    double weightError = 0;
    double activationError = 0;

    double error() const { return weightError + activationError; }
};

struct RoundingTask {
    Grid grid;
    /// It may be null. The error is estimated with it in any case, but the codes depend on it only if it compensates.
    const InputMoments* input = nullptr;
    Gains gains;
    /// The least scale of each row, or empty.
    std::vector<float> leastScales;
};

/// The codes go to the spool.
RoundedLayer roundLayer(const LayerWeights& weights, const RoundingTask& task, Spool& spool, const Progress& progress);

} // namespace fuselens
