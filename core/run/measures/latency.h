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

    static Latency of(std::vector<double> seconds);
    /// "12.1 ms (half of 40 runs within 11.9 ms to 12.4 ms)".
    std::string text() const;
};

/// Times each model for about three seconds in all. The models take turns, so that a busy machine slows all alike.
std::vector<Latency> latenciesOf(const std::vector<LoadedModel>& models, const Feed& feed, const Progress& progress);

/// "12.1 ms".
std::string durationText(double seconds);

} // namespace fuselens
