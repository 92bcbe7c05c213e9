#include "core/optimize/stopwatch.h"

#include "core/run/samples/decoder.h"
#include "core/run/samples/samples.h"

#include <algorithm>
#include <cmath>

namespace fuselens {
namespace {

/// A reply is taken to be as long as its prompt.
std::vector<Workload> workloadsOfDecoder(const Model& model, RunSettings settings, std::int64_t tokens) {
    // A longer prompt would take most of the time of each comparison, and adds little to that of a reply.
    constexpr std::int64_t longestPrompt = 128;
    const TokenInputs ids(model, model[TokenInputs::candidatesIn(model).front()].name);
    const std::int64_t past = ids.mostTokens() > 1 ? std::min(tokens, ids.mostTokens() - 1) : tokens;
    const std::int64_t prompt = std::min(past, longestPrompt);
    settings.inputs.clear();
    const auto feedFor = [&](std::int64_t count, std::int64_t before) {
        settings.dims = decoderSizes(model, count, before);
        return samplesFor(model, settings, 1).front();
    };
    return {{formatted("one token after {}", past), feedFor(1, past), static_cast<double>(prompt)},
            {formatted("a prompt of {}", prompt), feedFor(prompt, 0)}};
}

Feed ofMedianSize(std::vector<Feed> sets) {
    const auto bytesOf = [](const Feed& set) {
        return std::ranges::fold_left(set | std::views::values | std::views::transform(&Tensor::byteCount), 0Z,
                                      std::plus());
    };
    std::ranges::stable_sort(sets, {}, bytesOf);
    return sets[sets.size() / 2];
}

/// The mean of two measurements, with an interval that holds both.
Latency meanOf(Latency first, const Latency& second) {
    first.median = (first.median + second.median) / 2;
    first.ratioInterval = {
        std::min({(first.ratioInterval[0] + second.ratioInterval[0]) / 2, first.ratio, second.ratio}),
        std::max({(first.ratioInterval[1] + second.ratioInterval[1]) / 2, first.ratio, second.ratio})};
    first.ratio = (first.ratio + second.ratio) / 2;
    return first;
}

class RuntimeStopwatch final : public Stopwatch {
public:
    RuntimeStopwatch(const Model& source, const RunSettings& settings)
        : settings_(settings), workloads_(workloadsOf(source, settings)),
          matchTimer_({.inputs = {workloads_.front().feed}, .runtime = settings.runtime}) {}

    std::vector<std::string> workloads() const override {
        return {std::from_range, workloads_ | std::views::transform(&Workload::name)};
    }

    /// One load of a model may be faster than another throughout, which more rounds do not show. So a small difference
    /// in the main workload is measured again on new loads.
    Timing compare(const Model& other, const Model& model, const Progress& progress) override {
        constexpr double seconds = 1.2;
        settings_.progress = progress.as("Timing");
        const auto loadBoth = [&] { return std::vector<LoadedModel>{{other, settings_}, {model, settings_}}; };
        std::vector<LoadedModel> loaded = loadBoth();
        Timing timing;
        for (const Workload& workload : workloads_)
            timing.byWorkload.push_back(latenciesOf(loaded, workload.feed, settings_.progress, seconds).back());
        if (Latency& main = timing.byWorkload.front();
            std::abs(main.ratio - 1) > 0.015 && main.ratioInterval[0] < 1.05 && main.ratioInterval[1] > 0.95) {
            loaded = loadBoth();
            main = meanOf(main, latenciesOf(loaded, workloads_.front().feed, settings_.progress, seconds).back());
        }
        timing.total = totalOf(timing.byWorkload);
        return timing;
    }

    MatchTime time(const Model& model, const Match& match, const Progress& progress) override {
        return matchTimer_.time(model, match, progress);
    }

private:
    Latency totalOf(const std::vector<Latency>& latencies) const {
        Latency total{.ratioInterval = {0, 0}};
        double before = 0;
        for (const auto [latency, workload] : std::views::zip(latencies, workloads_)) {
            const double seconds = workload.count * latency.median / latency.ratio;
            before += seconds;
            total.median += seconds * latency.ratio;
            for (auto [sum, end] : std::views::zip(total.ratioInterval, latency.ratioInterval))
                sum += seconds * end;
        }
        total.ratio = total.median / before;
        for (double& end : total.ratioInterval)
            end /= before;
        return total;
    }

    RunSettings settings_;
    std::vector<Workload> workloads_;
    MatchTimer matchTimer_;
};

} // namespace

std::vector<Workload> workloadsOf(const Model& model, const RunSettings& settings) {
    constexpr std::int64_t usualTokens = 128;
    RunSettings typical = settings;
    if (!settings.inputs.empty())
        typical.inputs = {ofMedianSize(settings.inputs)};
    if (const auto decoder = Decoder::of(model);
        decoder && settings.dims.empty() && !decoderSizes(model, 1, 1).empty()) {
        if (typical.inputs.empty())
            return workloadsOfDecoder(model, settings, usualTokens);
        if (const Feed& given = typical.inputs.front(); decoder->isPrompt(given))
            return workloadsOfDecoder(model, settings, std::ssize(decoder->tokensOf(given)));
    }
    const Feed feed = samplesFor(model, typical, 1).front();
    return {{sizesText(fixedSizes(model, model, {}, feed)), feed}};
}

Timing Timing::ofOther() const {
    Timing other{.total = {.median = total.median / total.ratio}};
    for (const Latency& own : byWorkload)
        other.byWorkload.push_back({.median = own.median / own.ratio});
    return other;
}

Timing Timing::followedBy(const Timing& next) const {
    const auto product = [](const Latency& first, const Latency& second) {
        return Latency{.median = first.median * second.ratio,
                       .ratio = first.ratio * second.ratio,
                       .ratioInterval = {first.ratioInterval[0] * second.ratioInterval[0],
                                         first.ratioInterval[1] * second.ratioInterval[1]}};
    };
    return {{std::from_range, std::views::zip_transform(product, byWorkload, next.byWorkload)},
            product(total, next.total)};
}

std::unique_ptr<Stopwatch> runtimeStopwatch(const Model& source, const RunSettings& settings) {
    return std::make_unique<RuntimeStopwatch>(source, settings);
}

} // namespace fuselens
