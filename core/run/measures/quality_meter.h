// Adds up the results of two models, set by set, into a Quality.
#pragma once

#include "core/run/measures/quality.h"

#include <algorithm>
#include <numeric>

namespace fuselens {

/// The standard errors that a 95% confidence interval reaches to each side.
inline constexpr double z95 = 1.96;

/// Wilson's interval of `z` standard errors, which stays honest for few samples and for shares near 1.
std::array<double, 2> intervalOfShare(double share, double count, double z);

/// Whether the scores of one sample are probabilities already.
bool sumsToOne(const std::ranges::range auto& scores) {
    return std::ranges::min(scores) >= 0 && std::abs(std::reduce(scores.begin(), scores.end(), 0.0) - 1) < 0.01;
}

/// The values that hold class scores. If none says so and a budget asks for them, that is the first of floats.
std::vector<ValueId> classScoresAmong(const Model& model, std::vector<ValueId> values, const Budgets& budgets);

/// The axis of the classes: that of a Softmax, the channels of a map of pixels, or else the last.
std::size_t classAxisOf(const Model& model, ValueId scores, std::int64_t rank);

class QualityMeter {
public:
    /// `values` belong to the first model, which must outlive the meter. `start` has the budgets and the source.
    QualityMeter(const Model& model, const std::vector<ValueId>& values, Quality start);
    ~QualityMeter();

    /// `value` is an index into the meter's values. Throws Error if a budget cannot hold for such a result.
    void add(std::size_t set, const Feed& feed, std::size_t value, const Tensor& want, const Tensor& got);
    /// `sets` are the feeds by their number. Throws Error if a budget has no figure.
    Quality result(const std::vector<Feed>& sets, const RunSettings& settings) const;

private:
    class OutputQuality;

    const Model& model_;
    std::vector<OutputQuality> outputs_;
    Quality quality_;
};

} // namespace fuselens
