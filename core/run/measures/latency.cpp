#include "core/run/measures/latency.h"

#include <algorithm>
#include <cmath>

namespace fuselens {

Latency Latency::of(std::vector<double> seconds) {
    std::ranges::sort(seconds);
    return {seconds[seconds.size() / 2], seconds[seconds.size() / 4], seconds[seconds.size() * 3 / 4], seconds.size()};
}

std::string Latency::text() const {
    return formatted("{} (half of {} runs within {} to {})", durationText(median), runs, durationText(lowerQuartile),
                     durationText(upperQuartile));
}

void Latency::compare(const std::vector<double>& own, const std::vector<double>& first) {
    std::vector<double> ratios(std::from_range, std::views::zip_transform(std::divides(), own, first));
    std::ranges::sort(ratios);
    // The ranks come from the sign test, which assumes nothing about how times are spread.
    const auto count = static_cast<double>(ratios.size());
    const auto rank = static_cast<std::size_t>(std::max(0.0, (count - 1.96 * std::sqrt(count)) / 2 - 0.5));
    ratio = ratios[ratios.size() / 2];
    ratioInterval = {ratios[rank], ratios[ratios.size() - 1 - rank]};
}

std::string Latency::changeText() const {
    constexpr double negligible = 0.02;
    const auto percent = [](double factor) {
        return formatted("{:+.{}f}%", 100 * (factor - 1), std::abs(factor - 1) < 0.0995 ? 1 : 0);
    };
    const auto [low, high] = ratioInterval;
    std::string verdict = percent(ratio);
    if (low > 1 - negligible && high < 1 + negligible)
        verdict = "no difference";
    else if (low <= 1 && high >= 1)
        verdict = "too noisy to tell";
    return formatted("{} (95% interval: {} to {})", verdict, percent(low), percent(high));
}

std::vector<Latency> latenciesOf(const std::vector<LoadedModel>& models, const Feed& feed, const Progress& progress,
                                 double seconds) {
    constexpr int warmUps = 2;
    constexpr std::size_t fewestRounds = 7;
    constexpr std::size_t fewestIfSure = 30;
    constexpr std::size_t roundsPerLook = 10; // each look sorts all times
    constexpr double narrow = 0.02;
    const std::size_t mostRounds = models.size() > 1 ? 1000 : 300;
    const auto timeOf = [&](std::size_t model) {
        progress("Timing", 0, 0);
        return std::max(models[model].time(feed, progress.as("Timing")), 1e-9);
    };
    for (std::size_t run = 0; run < warmUps * models.size(); ++run)
        timeOf(run % models.size());
    std::vector<std::vector<double>> times(models.size());
    double spent = 0;
    for (std::size_t round = 1;; ++round) {
        // The order rotates, since the model that runs first may find the caches in another state.
        for (std::size_t turn = 0; turn < models.size(); ++turn) {
            const std::size_t model = (round + turn) % models.size();
            spent += times[model].emplace_back(timeOf(model));
        }
        const bool isOver = round == mostRounds || (round >= fewestRounds && spent >= seconds);
        if (!isOver && (models.size() == 1 || round < fewestIfSure || round % roundsPerLook != 0))
            continue;
        std::vector<Latency> latencies(std::from_range, times | std::views::transform(Latency::of));
        for (auto [latency, own] : std::views::zip(latencies, times))
            latency.compare(own, times.front());
        const auto isSure = [](const Latency& one) {
            return one.ratioInterval[1] - one.ratioInterval[0] < narrow * one.ratio;
        };
        if (isOver || std::ranges::all_of(latencies, isSure))
            return latencies;
    }
}

std::string durationText(double seconds) {
    if (seconds < 0.9995e-3)
        return formatted("{:.3g} µs", seconds * 1e6);
    if (seconds < 0.9995)
        return formatted("{:.3g} ms", seconds * 1e3);
    return seconds < 999.5 ? formatted("{:.3g} s", seconds) : formatted("{:.0f} s", seconds);
}

} // namespace fuselens
