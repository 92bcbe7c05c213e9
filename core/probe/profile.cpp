#include "core/probe/profile.h"

#include "core/base/json.h"
#include "core/base/text.h"
#include "core/files/read.h"
#include "core/run/runtime/runnable.h"

#include <algorithm>
#include <fstream>

namespace fuselens {
namespace {

constexpr std::size_t fewestRuns = 7;
constexpr std::size_t mostRuns = 300;
constexpr double secondsToSpend = 3;

Profile::Latency latencyOf(std::vector<double> times) {
    std::ranges::sort(times);
    return {times[times.size() / 2], times[times.size() / 4], times[times.size() * 3 / 4], times.size()};
}

/// Reads ONNX Runtime's trace. A node of a function or a Loop has the sum over all times that it ran.
std::vector<Profile::NodeTime> nodeTimes(const Model& model, const std::filesystem::path& folder) {
    std::map<NodeId, std::vector<double>> runs;
    std::size_t finished = 0;
    for (const auto& entry : std::filesystem::directory_iterator(folder))
        if (entry.path().extension() == ".json") {
            std::ifstream trace(entry.path());
            // It has one event on each line, and may be hundreds of megabytes.
            for (std::string line; std::getline(trace, line);) {
                const Json event = Json::parse(line.c_str(), line.c_str() + (line.rfind('}') + 1), nullptr, false);
                const std::string name = event.is_object() ? event.value("name", "") : "";
                finished += name == "model_run" ? 1 : 0;
                if (const NodeId node = Runnable::nodeInTrace(name);
                    name.ends_with("_kernel_time") && model.has(node)) {
                    std::vector<double>& times = runs[node];
                    times.resize(finished + 1);
                    times.back() += event.value("dur", 0.0) / 1e6;
                }
            }
        }

    std::vector<Profile::NodeTime> nodes;
    for (const auto& [node, times] : runs)
        nodes.push_back({node, latencyOf(times).median});
    std::ranges::stable_sort(nodes, std::greater(), &Profile::NodeTime::seconds);
    return nodes;
}

std::set<NodeId> nodesWithoutTime(const Model& model, const std::vector<Profile::NodeTime>& times) {
    std::set<NodeId> nodes(std::from_range, model.nodes());
    std::erase_if(nodes, [&](NodeId id) { return model[id].is("Constant") || !model[id].domain.empty(); });
    for (const Profile::NodeTime& time : times)
        nodes.erase(time.node);
    return nodes;
}

std::vector<Profile::Latency> latenciesOf(const std::vector<Runnable>& runnables, const Feed& feed, Runtime& runtime,
                                          const std::function<void()>& waiting) {
    std::vector<std::vector<double>> times(runnables.size());
    double spent = 0;
    // The first two rounds warm up.
    for (std::size_t round = 0; round < 2 + fewestRuns || (round < 2 + mostRuns && spent < secondsToSpend); ++round)
        for (auto [runnable, own] : std::views::zip(runnables, times)) {
            waiting();
            const double seconds = runtime.time(RunMode::Timed, runnable.model, feed, waiting);
            if (round >= 2)
                spent += own.emplace_back(seconds);
        }
    return {std::from_range, times | std::views::transform(latencyOf)};
}

} // namespace

std::vector<Profile::Latency> latenciesOf(const std::vector<Model>& models, const Feed& feed,
                                          const Progress& progress) {
    const TemporaryFolder folder;
    std::vector<Runnable> runnables;
    runnables.reserve(models.size());
    for (const Model& model : models)
        runnables.push_back(
            Runnable::inFile(model, folder.path() / formatted("{}.onnx", runnables.size()), {}, progress));
    Runtime runtime(ComparisonOptions().runtime);
    return latenciesOf(runnables, feed, runtime, [&] { progress("Timing", 0, 0); });
}

std::vector<Sizes> sizesInUse(const Model& model, const Sizes& fixed) {
    using enum Dimensions::Role;
    const Dimensions dimensions(model, fixed);
    std::vector<Sizes> candidates = dimensions.candidates(0);
    const Sizes oneSample = dimensions.with(candidates.front(), Batch, 1);
    candidates.insert(candidates.begin(), dimensions.with(dimensions.with(oneSample, Length, 64), Past, 64));
    if (const Sizes step = decoderSizes(model, 1, 128); !step.empty() && fixed.empty())
        candidates.insert(candidates.begin(), Dimensions(model, step).candidates(0).front());
    return candidates;
}

Profile Profile::of(const std::vector<Model>& models, const ComparisonOptions& options) {
    const TemporaryFolder folder;
    Profile profile;
    std::vector<Runnable> runnables;
    for (const Model& model : models) {
        if (const auto missing = missingWeightsOf(model); !missing.empty())
            throw Error("{}", missing.front());
        runnables.push_back(
            Runnable::inFile(model, folder.path() / formatted("{}.onnx", runnables.size()), {}, options.progress));
    }
    profile.byDefinition = runnables.back().byDefinition;

    Runtime runtime(options.runtime);
    const auto waiting = [&] { options.progress("Profiling", 0, 0); };
    const Feed given = options.inputs.empty() ? Feed() : options.inputs.front();
    const auto feedFor = [&](const Sizes& sizes) { return generateInputs(models.front(), sizes, given); };
    profile.sizes = firstThatRuns(
        sizesInUse(models.front(), fixedSizes(models.front(), models.back(), options.dims, given)), "the model",
        [&](const Sizes& sizes) { runtime.time(RunMode::Timed, runnables.back().model, feedFor(sizes), waiting); });

    const Feed feed = feedFor(profile.sizes);
    const auto trace = [&](const std::set<NodeId>& spelledOut) {
        const TemporaryFolder traces;
        const auto traced = Runnable::traced(models.back(), traces.path() / "m.onnx", spelledOut, options.progress);
        runtime.time(RunMode::Traced, traced.model, feed, waiting);
        return nodeTimes(models.back(), traces.path());
    };
    profile.nodes = trace({});
    if (const std::set<NodeId> missing = nodesWithoutTime(models.back(), profile.nodes); !missing.empty())
        profile.nodes = trace(missing);

    profile.latencies = latenciesOf(runnables, feed, runtime, waiting);
    return profile;
}

double Profile::total() const {
    return std::ranges::fold_left(nodes | std::views::transform(&NodeTime::seconds), 0.0, std::plus());
}

std::string Profile::Latency::text() const {
    return formatted("{} (half of {} runs within {} to {})", durationText(median), runs, durationText(lowerQuartile),
                     durationText(upperQuartile));
}

std::string Profile::summary(const std::vector<std::string>& names) const {
    std::string text = formatted("Latency on the CPU with {}:\n", sizesText(sizes));
    for (const auto& [name, latency] : std::views::zip(names, latencies))
        text += formatted("  {}: {}\n", name, latency.text());
    if (const Latency &before = latencies.front(), &after = latencies.back(); latencies.size() > 1)
        text += formatted("  Change: {:+.1f}%{}\n", 100 * (after.median / before.median - 1),
                          after.upperQuartile < before.lowerQuartile || after.lowerQuartile > before.upperQuartile
                              ? ""
                              : ", which is within the spread");
    if (!byDefinition.empty())
        text += formatted("Without a CPU kernel, {} ran as its definition, so its time says nothing of a GPU.\n",
                          joined(byDefinition, ", "));
    return text;
}

std::string durationText(double seconds) {
    if (seconds < 0.9995e-3)
        return formatted("{:.3g} µs", seconds * 1e6);
    return seconds < 0.9995 ? formatted("{:.3g} ms", seconds * 1e3) : formatted("{:.3g} s", seconds);
}

} // namespace fuselens
