#include "core/probe/profile.h"

#include "core/base/json.h"
#include "core/files/read.h"
#include "core/run/samples/model_inputs.h"

#include <algorithm>

namespace fuselens {
namespace {

/// The nodes' times, slowest first. A node in a function or a Loop gets the sum over all its executions.
std::vector<Profile::NodeTime> nodeTimes(const Model& model, const LoadedModel& traced, const Feed& feed,
                                         const Progress& progress) {
    std::map<NodeId, std::vector<double>> runs;
    std::size_t finished = 0;
    traced.trace(feed, progress, [&](std::string_view text) {
        const Json event = Json::parse(text.begin(), text.end(), nullptr, false);
        const std::string name = event.is_object() ? event.value("name", "") : "";
        finished += name == "model_run" ? 1 : 0;
        if (const NodeId node = Runnable::nodeInTrace(name); name.ends_with("_kernel_time") && model.has(node)) {
            std::vector<double>& times = runs[node];
            times.resize(finished + 1);
            times.back() += event.value("dur", 0.0) / 1e6;
        }
    });
    std::vector<Profile::NodeTime> nodes;
    for (const auto& [node, times] : runs)
        nodes.push_back({node, Latency::of(times).median});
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

} // namespace

Profile Profile::of(const std::vector<Model>& models, const RunSettings& settings) {
    const Runtime runtime(settings.runtime);
    std::vector<LoadedModel> loaded;
    for (const Model& model : models) {
        if (const auto missing = missingWeightsOf(model); !missing.empty())
            throw Error("{}", missing.front());
        loaded.emplace_back(Runnable::inFile(model, settings.progress), runtime);
    }
    Profile profile{.byDefinition = loaded.back().byDefinition()};
    const std::string& provider = settings.runtime.choice->about.provider;
    profile.device = provider == "CPU" ? "the CPU" : provider;
    const Progress progress = settings.progress.as("Profiling");
    const Feed given = settings.inputs.empty() ? Feed() : settings.inputs.front();
    Feed feed;
    profile.sizes = firstThatRuns(
        realisticSizes(models.front(), fixedSizes(models.front(), models.back(), settings.dims, given)), "the model",
        [&](const Sizes& sizes) { loaded.back().time(feed = generateInputs(models.front(), sizes, given), progress); });

    const auto trace = [&](const std::set<NodeId>& spelledOut) {
        return nodeTimes(models.back(), {Runnable::traced(models.back(), spelledOut, progress), runtime}, feed,
                         progress);
    };
    // Only ONNX Runtime gives the times of nodes.
    if (settings.runtime.choice->isOnnxRuntime()) {
        profile.nodes = trace({});
        if (const std::set<NodeId> missing = nodesWithoutTime(models.back(), profile.nodes); !missing.empty())
            profile.nodes = trace(missing);
    }

    profile.latencies = latenciesOf(loaded, feed, progress);
    return profile;
}

double Profile::total() const {
    return std::ranges::fold_left(nodes | std::views::transform(&NodeTime::seconds), 0.0, std::plus());
}

std::string Profile::summary(const std::vector<std::string>& names) const {
    std::string text = formatted("Latency on {} with {}:\n", device, sizesText(sizes));
    for (const auto& [name, latency] : std::views::zip(names, latencies))
        text += formatted("  {}: {}\n", name, latency.text());
    if (latencies.size() > 1)
        text += formatted("  Change: {}\n", latencies.back().changeText());
    if (!byDefinition.empty())
        text += formatted("Without a CPU kernel, {} ran as its definition, so its time says nothing of a GPU.\n",
                          joined(byDefinition, ", "));
    return text;
}

} // namespace fuselens
