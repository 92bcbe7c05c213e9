#include "core/probe/profile.h"

#include "core/base/sort_unique.h"
#include "core/files/read.h"
#include "core/model/transaction/names.h"
#include "core/model/transaction/transaction.h"
#include "core/probe/kernel_map.h"
#include "core/run/samples/model_inputs.h"
#include "core/run/samples/realistic_sizes.h"
#include "core/run/samples/size_constraints.h"

#include <algorithm>
#include <unordered_set>
#include <utility>

namespace fuselens {
namespace {

using KernelsByKey = std::unordered_map<std::string_view, std::vector<std::size_t>>;

/// The two branches of an If may have kernels with the same key. So this leaves out each body that has kernels with
/// keys of their own, of which none has run.
KernelsByKey kernelsThatMayHaveRun(const std::vector<Execution::Kernel>& kernels,
                                   const std::vector<Execution::Event>& events) {
    KernelsByKey byKey;
    for (const auto [index, kernel] : std::views::enumerate(kernels))
        byKey[kernel.key()].push_back(index);
    std::unordered_set<std::size_t> idleGraphs;
    for (const std::vector<std::size_t>& indexes : byKey | std::views::values)
        if (indexes.size() == 1)
            idleGraphs.insert(kernels[indexes.front()].graph);
    for (const Execution::Event& event : events)
        if (const auto found = byKey.find(event.key()); found != byKey.end() && found->second.size() == 1)
            idleGraphs.erase(kernels[found->second.front()].graph);
    for (std::vector<std::size_t>& indexes : byKey | std::views::values)
        std::erase_if(indexes, [&](std::size_t index) { return idleGraphs.contains(kernels[index].graph); });
    return byKey;
}

/// For each group the median over the runs of its kernels' times together, and last that of the kernels without one.
std::vector<double> timesOfGroups(const KernelMap& map, const std::vector<Execution::Kernel>& kernels,
                                  const std::vector<Execution::Event>& events) {
    const KernelsByKey byKey = kernelsThatMayHaveRun(kernels, events);
    const std::size_t none = map.groups.size();
    std::vector<std::vector<double>> runs(none + 1);
    std::size_t next = 0;
    std::size_t run = 0;
    for (const Execution::Event& event : events) {
        next = std::exchange(run, event.run) == event.run ? next : 0;
        if (event.seconds == 0)
            continue;
        std::size_t group = none;
        if (const auto found = byKey.find(event.key()); found != byKey.end() && !found->second.empty()) {
            // Kernels run in the order of the graph, so of several with one key, it is the next.
            const auto kernel = std::ranges::lower_bound(found->second, next);
            next = 1 + (kernel == found->second.end() ? found->second.back() : *kernel);
            group = map.groupOfKernel[next - 1].value_or(none);
        }
        runs[group].resize(run + 1);
        runs[group].back() += event.seconds;
    }
    const auto median = [](const std::vector<double>& times) { return times.empty() ? 0 : Latency::of(times).median; };
    return {std::from_range, runs | std::views::transform(median)};
}

/// Fills in `nodes` and `elsewhere`. A node in a function or a Loop gets the sum over all its executions.
void timeNodes(Profile& profile, const Model& model, const Runtime& runtime, const Feed& feed,
               const Progress& progress) {
    const InlinedModel inlined(model);
    const Execution execution =
        LoadedModel(Runnable::marked(inlined.model(), progress), runtime).trace(feed, progress, RunMode::Profiled);
    const std::vector<Execution::Kernel> kernels = kernelsOf(execution);
    const KernelMap map = KernelMap::of(inlined.model(), kernels);
    const std::vector<double> times = timesOfGroups(map, kernels, execution.events);
    // The profiler slows a run down, and does not see the time between kernels, so it gives only the shares.
    const double scale = profile.total() / std::max(std::ranges::fold_left(times, 0.0, std::plus()), 1e-12);
    profile.elsewhere = scale * times.back();

    std::map<NodeId, Profile::NodeTime> byNode;
    for (const auto [group, seconds] : std::views::zip(map.groups, times)) {
        std::vector<NodeId> nodes;
        for (const NodeId id : group.nodes)
            if (const NodeId original = inlined.originalOf(id))
                nodes.push_back(original);
        profile.elsewhere += nodes.empty() ? scale * seconds : 0;
        if (nodes.empty() || seconds == 0)
            continue;
        Profile::NodeTime& time = byNode.try_emplace(nodes.front(), nodes.front()).first->second;
        time.seconds += scale * seconds;
        time.fused.append_range(nodes);
        time.kernel = group.op;
    }
    for (Profile::NodeTime& time : byNode | std::views::values) {
        sortUnique(time.fused);
        std::erase(time.fused, time.node);
        if (time.fused.empty())
            time.kernel = model[time.node].op;
        profile.nodes.push_back(std::move(time));
    }
    std::ranges::stable_sort(profile.nodes, std::greater(), &Profile::NodeTime::seconds);
}

} // namespace

std::string Profile::NodeTime::what() const {
    return printable(kernel) + (fused.empty() ? "" : formatted(" ({} nodes)", fused.size() + 1));
}

Profile Profile::of(const std::vector<Model>& models, const RunSettings& settings, double seconds) {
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
    Feed& feed = profile.feed;
    profile.sizes =
        firstThatRuns(realisticSizes(models.front(), fixedSizes(models.front(), models.back(), settings.dims, given)),
                      "the model", [&](const Sizes& sizes) {
                          loaded.back().time(feed = realisticInputs(models.front(), sizes, given), progress);
                      });

    profile.latencies = latenciesOf(loaded, feed, progress, seconds);
    // Only ONNX Runtime gives the times of nodes.
    if (settings.runtime.choice->isOnnxRuntime())
        timeNodes(profile, models.back(), runtime, feed, progress);
    return profile;
}

std::unordered_map<ValueId, Integers> Profile::shapesIn(const Model& model, const RunSettings& settings) const {
    const Model sized = withInputSizes(model, [&](const Value& input, std::size_t axis) {
        const auto given = feed.find(input.name);
        return given != feed.end() && axis < given->second->dims.size() ? Dim(given->second->dims[axis])
                                                                        : (*input.facts.shape)[axis];
    });
    std::unordered_map<ValueId, Integers> shapes;
    // The model itself takes the shape of each other value, so that no large tensor leaves the runtime.
    Transaction trial = Transaction::trialOn(model);
    std::vector<ValueId> measured;
    std::vector<std::string> probes;
    for (const ValueId id : model.values())
        if (const Facts& facts = sized[id].facts; const auto known = facts.sizes()) {
            shapes[id] = *known;
        } else if (model[id].graph == Model::mainGraph && model[id].producer && model.isRead(id) &&
                   facts.type != ElementType::Unknown && !facts.container) {
            measured.push_back(id);
            trial.addNode({.op = "Shape", .inputs = {id}, .graph = Model::mainGraph},
                          {probes.emplace_back(freeName(trial.model(), formatted("shape {}", probes.size())))});
        }
    if (measured.empty())
        return shapes;
    try {
        const Outputs outputs = LoadedModel(trial.model(), settings, probes).run(feed, settings.progress);
        for (const auto [id, shape] :
             std::views::zip(measured, outputs | std::views::drop(outputs.size() - probes.size())))
            shapes[id] = shape.integers();
    } catch (const Refusal&) { // NOLINT(bugprone-empty-catch): those wires then keep their inferred shapes
    }
    return shapes;
}

std::string Profile::summary(const std::vector<std::string>& names) const {
    std::string text = formatted("Latency on {} with {}:\n", device, sizesText(sizes));
    for (const auto& [name, latency] : std::views::zip(names, latencies))
        text += formatted("  {}: {}\n", name, latency.text());
    if (latencies.size() > 1)
        text += formatted("  Change: {}\n", latencies.back().changeText());
    if (elsewhere >= 0.005 * total())
        text += formatted("{} of the time is in kernels that belong to no single node.\n",
                          percentText(elsewhere / total()));
    if (!byDefinition.empty())
        text += formatted("Without a CPU kernel, {} ran as its definition, so its time says nothing of a GPU.\n",
                          joined(byDefinition, ", "));
    return text;
}

} // namespace fuselens
