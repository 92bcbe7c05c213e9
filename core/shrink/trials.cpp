#include "core/shrink/trials.h"

#include "core/model/graph/order.h"
#include "core/model/transaction/names.h"
#include "core/probe/values.h"
#include "core/run/inputs/reader.h"
#include "core/run/measures/closeness.h"

#include <algorithm>

namespace fuselens {
namespace {

std::vector<Outputs> resultsOf(const Model& model, const std::vector<std::string>& probes, const RunSettings& samples) {
    std::vector<Outputs> results;
    Spool spool;
    for (const LoadedModel exact(model, samples, probes); const Feed& feed : samples.inputs) {
        results.push_back(
            exact.run(feed, samples.progress.as("Running the model", results.size(), samples.inputs.size())));
        for (Tensor& output : results.back())
            output = *spooled(output, spool);
    }
    return results;
}

/// The names of the nearest non-empty float values upstream of those in `queue`.
std::vector<std::string> upstreamFloats(const Model& model, std::vector<ValueId> queue, const Values& values) {
    const Order order(model);
    std::set<ValueId> seen(std::from_range, queue);
    std::vector<std::string> names;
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
                names.push_back(value.name);
            continue;
        }
        for (const auto* sources : {&node.inputs, &order.captures(value.producer)})
            for (const ValueId id : *sources)
                if (id && seen.insert(id).second)
                    queue.push_back(id);
    }
    return names;
}

} // namespace

WatchedValues WatchedValues::of(const Model& model, const RunSettings& samples) {
    WatchedValues watched{.expected = resultsOf(model, {}, samples)};
    std::vector<ValueId> uninformative;
    const std::vector<ValueId>& ids = model[Model::mainGraph].outputs;
    for (std::size_t index = 0; index < ids.size(); ++index) {
        const bool isEmpty = std::ranges::all_of(watched.expected, [&](const Outputs& outputs) {
            const Tensor& output = outputs[index];
            return output.type != ElementType::Unknown && output.count() == 0;
        });
        if (isEmpty)
            watched.emptyOutputs.push_back(model[ids[index]].name);
        if (const Tensor& first = watched.expected.front()[index]; isEmpty || !isFloating(first.type))
            uninformative.push_back(ids[index]);
    }
    if (uninformative.empty())
        return watched;
    const Values values = Values::of(model, nullptr, samples);
    for (const Values::Record& record : values.records)
        if (isFloating(record.type) && record.statistics.finite == 0 && record.isFinite())
            watched.idle.insert(model[record.value].producer);
    watched.probes = upstreamFloats(model, uninformative, values);
    if (!watched.probes.empty())
        watched.expected = resultsOf(model, watched.probes, samples);
    return watched;
}

double PrecisionTrials::cosineOf(const Outputs& got, std::size_t set) const {
    Closeness worst;
    for (const auto [want, own] : std::views::zip(watched_.expected[set], got))
        if (want.type != ElementType::Unknown)
            worst.merge(Closeness::of(want, own));
    return worst.cosine;
}

void PrecisionTrials::loadBothForms() {
    Transaction trial = Transaction::trialOn(model_);
    const Model& model = trial.model();
    switchesName_ = freeName(model, "narrow layers");
    const ValueId switches = trial.addInput(switchesName_, {ElementType::Bool, Shape{std::ssize(layers_)}});
    Quantization how{.ranges = ranges_};
    for (const auto [index, layer] : std::views::enumerate(layers_)) {
        const ValueId place =
            trial.addConstant(freeName(model, formatted("layer {}", index)), Tensor::of({index})->reshaped({}));
        const ValueId isOn = addMainNode(trial, {.op = "Gather", .inputs = {switches, place}, .opset = 9},
                                         formatted("is narrow {}", index));
        for (const NodeId id : layer)
            how.switches[how.nodes.emplace_back(id)] = isOn;
    }
    precision_.apply(trial, how);
    bothForms_.emplace(model, samples_, watched_.probes);
}

double PrecisionTrials::withLowered(const std::vector<bool>& layers, const Sets& sets) {
    if (!bothForms_)
        loadBothForms();
    double lowest = 1;
    for (const std::size_t set : sets) {
        Feed feed = samples_.inputs[set];
        feed[switchesName_] = Tensor::of(ElementType::Bool, {std::ssize(layers)}, {std::from_range, layers});
        lowest = std::min(lowest, cosineOf(bothForms_->run(feed, progress_), set));
    }
    return lowest;
}

std::vector<double> PrecisionTrials::deployed(const Model& lowered, const Sets& sets) {
    std::vector<double> cosines;
    for (const LoadedModel loaded(lowered, samples_, watched_.probes); const std::size_t set : sets)
        cosines.push_back(cosineOf(loaded.run(samples_.inputs[set], progress_, RunMode::Deployed), set));
    return cosines;
}

} // namespace fuselens
