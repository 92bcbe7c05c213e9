// Measures how long a whole run of a model takes.
#pragma once

#include "core/run/loaded_model.h"

namespace fuselens {

/// Statistics of repeated runs, in seconds.
struct Latency {
    double median = 0;
    double lowerQuartile = 0;
    double upperQuartile = 0;
    std::size_t runs = 0;
    /// For a model that took turns with a first one: the median of its time over that one's, round by round.
    double ratio = 1;
    /// The 95% confidence interval of that median.
    std::array<double, 2> ratioInterval{1, 1};

    static Latency of(std::vector<double> seconds);
    /// "12.1 ms (half of 40 runs within 11.9 ms to 12.4 ms)".
    std::string text() const;
    /// "-12% (95% interval: -14% to -9.5%)". It says "no difference" only if all of the interval lies within 2%.
    std::string changeText() const;
    /// Sets the ratio from the times of rounds in which both models ran.
    void compare(const std::vector<double>& own, const std::vector<double>& first);
};

/// After a warm-up, the models take turns, so that a busy machine slows all alike. That goes on until each ratio is
/// known within 1%, or for about so many `seconds`.
std::vector<Latency> latenciesOf(const std::vector<LoadedModel>& models, const Feed& feed, const Progress& progress,
                                 double seconds = 3);

/// "12.1 ms".
std::string durationText(double seconds);

} // namespace fuselens
