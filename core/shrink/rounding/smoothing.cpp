#include "core/shrink/rounding/smoothing.h"

#include "core/shrink/rounding/halves.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace fuselens {
namespace {

ValueRange rangeAfter(const std::array<std::vector<float>, 2>& extremes, const Gains& gains) {
    ValueRange range{};
    for (std::size_t channel = 0; channel < extremes[0].size(); ++channel) {
        const double gain = gains.empty() ? 1 : gains[channel];
        range = {std::min(range[0], extremes[0][channel] * gain), std::max(range[1], extremes[1][channel] * gain)};
    }
    return range;
}

/// The error of rounding the weights, if each is off by a random part of its block's step.
double weightNoiseOf(const WeightSample& layer, const InputMoments& input, const Gains& gains, const Grid& grid) {
    const Matrix& weights = layer.someRows;
    const std::int64_t block = grid.blockIn(weights.columns);
    double error = 0;
    for (std::int64_t first = 0; first < weights.columns; first += block) {
        std::vector<float> lowest(weights.rows);
        std::vector<float> highest(weights.rows);
        double importance = 0;
        for (std::int64_t column = first; column < std::min(first + block, weights.columns); ++column) {
            importance += static_cast<double>(input.importance[column]) * gains[column] * gains[column];
            for (const float inverse = 1 / gains[column];
                 auto [weight, low, high] : std::views::zip(weights.column(column), lowest, highest)) {
                low = std::min(low, weight * inverse);
                high = std::max(high, weight * inverse);
            }
        }
        for (const auto [low, high] : std::views::zip(lowest, highest)) {
            const double span = grid.hasZeroPoints ? high - low : 2 * std::max(high, -low);
            error += importance * std::pow(span / (grid.highestCode() - grid.lowestCode()), 2) / 12;
        }
    }
    return error * static_cast<double>(layer.rows) / static_cast<double>(weights.rows);
}

/// The estimated error of each layer.
std::vector<double> errorsWith(const Gains& gains, const InputMoments& input, const std::vector<WeightSample>& layers,
                               const Grid& grid) {
    const std::vector<float> noise = inputNoiseOf(input, gains, grid);
    std::vector<double> errors;
    for (const WeightSample& layer : layers)
        errors.push_back(weightNoiseOf(layer, input, gains, grid) +
                         std::inner_product(noise.begin(), noise.end(), layer.columnSquares.begin(), 0.0));
    return errors;
}

/// The logarithm of each size over the typical one. A channel that is almost unused counts as merely small.
std::vector<float> logsOverTypical(std::vector<float> sizes) {
    std::vector<float> sorted = sizes;
    std::ranges::sort(sorted);
    const float typical = std::max({sorted[sorted.size() / 2], 1e-4F * sorted.back(), 1e-30F});
    for (float& size : sizes)
        size = std::log(std::max(size / typical, 0.125F));
    return sizes;
}

} // namespace

WeightSample::WeightSample(const LayerWeights& weights)
    : rows(weights.layer.rows()), columnSquares(weights.columnSquares) {
    const std::int64_t count = std::min(rows, 96Z);
    someRows = weights.rows(0, count, rows / count);
}

Gains smoothingFor(const InputMoments& input, const std::vector<WeightSample>& layers, const Grid& grid, bool mayFold) {
    // The share of the error that may be left.
    const double worthwhile = mayFold ? 0.98 : 0.8;
    const std::size_t width = input.squares.size();
    std::array<std::vector<float>, 2> inputSizes;
    std::vector<float> weightSizes;
    for (std::size_t channel = 0; channel < width; ++channel) {
        inputSizes[0].push_back(std::sqrt(input.squares[channel]));
        inputSizes[1].push_back(std::max(-input.overallExtremes[0][channel], input.overallExtremes[1][channel]));
        const auto addSquare = [=](float sum, const WeightSample& layer) { return sum + layer.columnSquares[channel]; };
        weightSizes.push_back(std::sqrt(std::ranges::fold_left(layers, 0.F, addSquare)));
    }
    const std::vector<float> weightLogs = logsOverTypical(weightSizes);
    const std::vector<double> plainErrors = errorsWith(Gains(width, 1), input, layers, grid);
    Gains best;
    double least = worthwhile * static_cast<double>(layers.size());
    for (const std::vector<float>& inputLogs : inputSizes | std::views::transform(logsOverTypical))
        for (const float strength : {0.2F, 0.35F, 0.5F, 0.65F, 0.8F, 0.95F})
            for (const float weightStrength : {0.F, 1 - strength}) {
                Gains gains;
                for (const auto [inputLog, weightLog] : std::views::zip(inputLogs, weightLogs))
                    gains.push_back(nearestHalf(
                        std::clamp(std::exp(weightStrength * weightLog - strength * inputLog), 0x1p-10F, 0x1p4F)));
                const std::vector<double> errors = errorsWith(gains, input, layers, grid);
                if (const double sum = std::transform_reduce(errors.begin(), errors.end(), plainErrors.begin(), 0.0,
                                                             std::plus(), std::divides());
                    sum < least) {
                    least = sum;
                    best = std::move(gains);
                }
            }
    return best;
}

std::vector<float> inputNoiseOf(const InputMoments& input, const Gains& gains, const Grid& grid) {
    const auto width = std::ssize(input.squares);
    std::vector<float> noise(width);
    if (grid.input == Grid::Input::Exact)
        return noise;
    const Gains all = gains.empty() ? Gains(width, 1) : gains;
    std::vector<double> steps;
    for (const auto& extremes : input.extremes)
        steps.push_back(stepOver(rangeAfter(grid.isCalibrated() ? input.overallExtremes : extremes, all),
                                 grid.input == Grid::Input::CalibratedSymmetric));
    const bool isInBlocks = grid.input == Grid::Input::InBlocks;
    const std::int64_t block = isInBlocks ? grid.block : width;
    for (const InputMoments::Example& example : input.examples)
        for (std::int64_t first = 0; first < width; first += block) {
            const std::int64_t end = std::min(first + block, width);
            auto step = isInBlocks ? 0 : static_cast<float>(steps[example.set]);
            for (std::int64_t channel = first; isInBlocks && channel < end; ++channel)
                step = std::max(step, std::abs(example.row[channel] * all[channel]) / 127);
            const float weight = example.weight / static_cast<float>(input.examples.size());
            // A number that is far below the step becomes 0, and is off by no more than its own size.
            for (std::int64_t channel = first; channel < end; ++channel)
                noise[channel] += weight * std::min(example.row[channel] * example.row[channel],
                                                    step * step / (12 * all[channel] * all[channel]));
        }
    return noise;
}

ValueRange smoothedRangeOf(const InputMoments& input, const Gains& gains) {
    return rangeAfter(input.overallExtremes, gains);
}

} // namespace fuselens
