#include "core/shrink/search/reference.h"

#include "core/base/progress_parts.h"
#include "core/compare/reach.h"
#include "core/model/graph/order.h"
#include "core/probe/values.h"
#include "core/run/inputs/reader.h"
#include "core/run/measures/quality_meter.h"
#include "core/run/samples/decoder.h"
#include "core/shrink/layers.h"
#include "core/shrink/stages.h"

#include <algorithm>
#include <future>

namespace fuselens {
namespace {

/// The nearest non-empty float values upstream of those in `queue`, other than outputs.
std::vector<ValueId> upstreamFloats(const Model& model, std::vector<ValueId> queue, const Values& values) {
    const Order order(model);
    std::set<ValueId> seen(std::from_range, queue);
    std::vector<ValueId> found;
    for (std::size_t next = 0; next < queue.size(); ++next) {
        const Value& value = model[queue[next]];
        if (!value.producer || model[value.producer].is("Shape") || model[value.producer].is("Size"))
            continue;
        // Lowering may remove a Cast, or a Transpose of weights, so their results cannot be watched.
        const Node& node = model[value.producer];
        if (const Values::Record* record = values.find(queue[next]); record && isFloating(record->type) &&
                                                                     record->statistics.finite > 0 &&
                                                                     !node.is("Cast") && !node.is("Transpose")) {
            if (value.outputCount == 0)
                found.push_back(queue[next]);
            continue;
        }
        for (const auto* sources : {&node.inputs, &order.captures(value.producer)})
            for (const ValueId id : *sources)
                if (id && seen.insert(id).second)
                    queue.push_back(id);
    }
    return found;
}

} // namespace

Reference::Reference(Model model, ShrinkSamples samples, const RunSettings& settings, Budgets budgets)
    : model(std::move(model)), samples(std::move(samples)), settings_(settings), budgets_(std::move(budgets)) {
    settings_.inputs = this->samples.sets;
    settings_.progress = {};
    computeMissing(judgedSets(), settings.progress);
    if (!outputsWithoutFloats().empty())
        addProbes(settings.progress);
    findIdleBodies(settings.progress);
    for (const ValueId id : watched_)
        if (exampleOf(id).type != ElementType::Unknown)
            measured.push_back(id);
    classScores = classScoresAmong(this->model, measured, budgets_);
}

RunSettings Reference::settingsWith(const Progress& progress) const {
    RunSettings settings = settings_;
    settings.progress = progress;
    return settings;
}

std::size_t Reference::placeOf(ValueId value) const {
    return std::ranges::find(watched_, value) - watched_.begin();
}

const Tensor& Reference::exampleOf(ValueId value) const {
    return expected_.at(judgedSets().front()).at(placeOf(value));
}

void Reference::computeMissing(const std::vector<std::size_t>& sets, const Progress& progress) {
    std::vector<std::size_t> missing = sets;
    std::erase_if(missing, [this](std::size_t set) { return expected_.contains(set); });
    if (missing.empty())
        return;
    std::map<std::size_t, Outputs> found;
    for (Stages stages(model, watched_, samples.feedsAt(missing), settings_); stages.loadNext(progress);)
        for (const Progress part = stages.partOf(progress); const auto [run, set] : std::views::enumerate(missing)) {
            const Stages::Results results = stages.run(run, {}, part.as("Running the model", run, missing.size()));
            found[set].resize(watched_.size());
            for (auto [id, tensor] : std::views::zip(watched_, found[set]))
                if (results.contains(id))
                    tensor = *spooled(*results.at(id), spool_);
        }
    expected_.merge(found);
}

std::vector<ValueId> Reference::outputsWithoutFloats() const {
    std::vector<ValueId> uninformative;
    for (const ValueId id : model[Model::mainGraph].outputs)
        if (std::ranges::all_of(expected_ | std::views::values, [place = placeOf(id)](const Outputs& outputs) {
                return !isFloating(outputs[place].type) || outputs[place].count() == 0;
            }))
            uninformative.push_back(id);
    return uninformative;
}

void Reference::addProbes(const Progress& progress) {
    computeMissing(samples.searched, progress);
    const std::vector<ValueId> uninformative = outputsWithoutFloats();
    if (uninformative.empty())
        return;
    for (const ValueId id : uninformative)
        if (std::ranges::all_of(expected_ | std::views::values, [place = placeOf(id)](const Outputs& outputs) {
                return outputs[place].type != ElementType::Unknown && outputs[place].count() == 0;
            }))
            emptyOutputs.push_back(model[id].name);
    const Values values = Values::of(model, nullptr, settingsWith(progress));
    for (const Values::Record& record : values.records)
        if (isFloating(record.type) && record.statistics.finite == 0 && record.isFinite())
            idle.insert(model[record.value].producer);
    for (const ValueId id : upstreamFloats(model, uninformative, values)) {
        watched_.push_back(id);
        probes.push_back(model[id].name);
        expected_.clear();
    }
    computeMissing(judgedSets(), progress);
}

void Reference::findIdleBodies(const Progress& progress) {
    // Each set takes a load of the model.
    constexpr std::size_t mostSets = 24;
    std::set<GraphId> bodies;
    for (const NodeId id : nodesWithBodies(model))
        if (model[id].graph != Model::mainGraph && !weightInputsOf(model[id]).empty())
            bodies.insert(model[id].graph);
    Runtime::Options runtime = settings_.runtime;
    runtime.choice = std::make_shared<RuntimeChoice>();
    for (const GraphId body : bodiesNotRun(model, bodies, spreadOver(samples.sets, mostSets), runtime,
                                           progress.as("Finding the branches that run")))
        idle.insert_range(model.nodesOfBody(body));
}

LoadedModel Reference::load(const Model& lowered, const Progress& progress) const {
    return {lowered, settingsWith(progress.as("Loading the smaller model")), probes};
}

Quality Reference::measure(const LoadedModel& loaded, const std::vector<std::size_t>& sets, const Progress& progress,
                           const Feed& switches) {
    computeMissing(sets, progress.as("Running the model"));
    Quality start{.budgets = budgets_};
    if (!samples.areReal)
        start.source = samples.areOwnText ? Quality::Source::OwnText : Quality::Source::Generator;
    QualityMeter meter(model, measured, start);
    const auto decoder = Decoder::of(model);
    // A decoder's scores take about as long to compare as to compute, so that overlaps with the next run.
    std::future<void> comparing;
    for (const auto [index, set] : std::views::enumerate(sets)) {
        const Progress now = progress.as("Measuring the error", index, sets.size());
        Feed feed = samples.sets[set];
        feed.insert_range(switches);
        Outputs got = decoder && switches.empty() && decoder->isPrompt(feed)
                          ? decoder->runAsInUse(loaded, feed, now)
                          : loaded.run(feed, now, switches.empty() ? RunMode::Deployed : RunMode::Plain);
        if (comparing.valid())
            comparing.get();
        comparing = std::async(std::launch::async, [this, &meter, set, got = std::move(got)] {
            for (const auto [value, id] : std::views::enumerate(measured))
                meter.add(set, samples.sets[set], value, expected_.at(set)[placeOf(id)], got.at(placeOf(id)));
        });
    }
    comparing.get();
    return meter.result(samples.sets, settingsWith(progress.as("Measuring the error")));
}

std::pair<Feed, std::int64_t> Reference::timedFeed() const {
    const std::size_t set = judgedSets().front();
    const Feed& feed = samples.sets[set];
    const auto decoder = Decoder::of(model);
    if (!decoder || !decoder->isPrompt(feed))
        return {feed, 0};
    const Integers tokens = decoder->tokensOf(feed);
    const std::int64_t most = TokenInputs(model, model[TokenInputs::candidatesIn(model).front()].name).mostTokens();
    if (most > 0 && std::ssize(tokens) >= most)
        return {feed, 0};
    return {decoder->after(feed, expected_.at(set), tokens.back()), std::ssize(tokens)};
}

} // namespace fuselens
