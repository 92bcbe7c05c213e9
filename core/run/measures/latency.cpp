#include "core/run/measures/latency.h"

#include <algorithm>

namespace fuselens {

Latency Latency::of(std::vector<double> seconds) {
    std::ranges::sort(seconds);
    return {seconds[seconds.size() / 2], seconds[seconds.size() / 4], seconds[seconds.size() * 3 / 4], seconds.size()};
}

std::string Latency::text() const {
    return formatted("{} (half of {} runs within {} to {})", durationText(median), runs, durationText(lowerQuartile),
                     durationText(upperQuartile));
}

std::vector<Latency> latenciesOf(const std::vector<LoadedModel>& models, const Feed& feed, const Progress& progress) {
    constexpr std::size_t warmUps = 2;
    constexpr std::size_t fewestRuns = warmUps + 7;
    constexpr std::size_t mostRuns = warmUps + 300;
    constexpr double secondsToSpend = 3;
    std::vector<std::vector<double>> times(models.size());
    double spent = 0;
    for (std::size_t round = 0; round < fewestRuns || (round < mostRuns && spent < secondsToSpend); ++round)
        for (auto [model, own] : std::views::zip(models, times)) {
            progress("Timing", 0, 0);
            if (const double seconds = model.time(feed, progress.as("Timing")); round >= warmUps)
                spent += own.emplace_back(seconds);
        }
    return {std::from_range, times | std::views::transform(Latency::of)};
}

std::string durationText(double seconds) {
    if (seconds < 0.9995e-3)
        return formatted("{:.3g} µs", seconds * 1e6);
    if (seconds < 0.9995)
        return formatted("{:.3g} ms", seconds * 1e3);
    return seconds < 999.5 ? formatted("{:.3g} s", seconds) : formatted("{:.0f} s", seconds);
}

} // namespace fuselens
