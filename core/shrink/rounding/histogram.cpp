#include "core/shrink/rounding/histogram.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace fuselens {

double stepOver(const ValueRange& range, bool isSymmetric) {
    const double step = isSymmetric ? std::max(-range[0], range[1]) / 127 : (range[1] - range[0]) / 255;
    return step > 1e-22 ? step : 1e-6;
}

void RangeHistogram::add(std::span<const float> numbers) {
    auto [lowest, highest] = extremes_;
    for (const float number : numbers) {
        ++counts_[std::bit_cast<std::uint32_t>(number) >> droppedBits];
        lowest = std::min(lowest, number);
        highest = std::max(highest, number);
    }
    extremes_ = {lowest, highest};
    total_ += numbers.size();
}

double RangeHistogram::errorOver(const ValueRange& range, bool isSymmetric) const {
    // Large numbers tend to matter more than their squares say, and unseen inputs will have larger ones.
    constexpr double weightOfClipping = 4;
    const double noise = std::pow(stepOver(range, isSymmetric), 2) / 12;
    const double reach = std::max(-range[0], range[1]);
    const auto [lowest, highest] = isSymmetric ? ValueRange{-reach, reach} : range;
    double sum = 0;
    for (std::uint32_t bin = 0; bin < counts_.size(); ++bin) {
        if (counts_[bin] == 0)
            continue;
        const auto middle = std::bit_cast<float>((2 * bin + 1) << (droppedBits - 1));
        if (!std::isfinite(middle))
            return HUGE_VAL;
        const double number = std::clamp(middle, extremes_[0], extremes_[1]);
        const double clipped = number - std::clamp(number, lowest, highest);
        sum += static_cast<double>(counts_[bin]) *
               (std::min(number * number, noise) + weightOfClipping * clipped * clipped);
    }
    return total_ == 0 ? HUGE_VAL : sum / static_cast<double>(total_);
}

RangeHistogram::Fit RangeHistogram::bestFit(bool isSymmetric) const {
    constexpr int trials = 24;
    Fit best{{extremes_[0], extremes_[1]}};
    best.error = errorOver(best.range, isSymmetric);
    for (const std::size_t end : {1, 0})
        for (int trial = 1; trial <= trials; ++trial) {
            ValueRange range = best.range;
            range.at(end) = extremes_.at(end) * std::pow(0.94, trial);
            if (isSymmetric)
                range.at(1 - end) = extremes_.at(1 - end) * std::pow(0.94, trial);
            if (const double error = errorOver(range, isSymmetric); error < best.error)
                best = {range, error};
        }
    return best;
}

} // namespace fuselens
