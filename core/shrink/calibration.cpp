#include "core/shrink/calibration.h"

#include "core/model/transaction/names.h"
#include "core/run/loaded_model.h"

#include <algorithm>
#include <cmath>

namespace fuselens {

Narrowing::Ranges calibrate(const Model& model, const RunSettings& samples) {
    Narrowing::Ranges ranges;
    for (const NodeId id : model.nodes())
        if (model[id].is("Conv") && model[id].graph == Model::mainGraph)
            for (const ValueId value : calibratedValuesOf(model, model[id]))
                if (value && model[value].facts.type == ElementType::Float32)
                    ranges[value] = {HUGE_VAL, -HUGE_VAL};
    // The model itself reduces each value, so that no large tensor leaves the runtime.
    Transaction trial = Transaction::trialOn(model);
    std::vector<std::string> probes;
    for (const ValueId value : std::views::keys(ranges))
        for (const char* op : {"ReduceMin", "ReduceMax"})
            trial.addNode({.op = op, .inputs = {value}, .graph = Model::mainGraph, .opset = model.requiredOpset()},
                          {probes.emplace_back(freeName(trial.model(), formatted("range {}", probes.size())))});
    const LoadedModel loaded(trial.model(), samples, probes);
    for (const auto [index, feed] : std::views::enumerate(samples.inputs)) {
        const Outputs outputs = loaded.run(feed, samples.progress.as("Calibrating", index, samples.inputs.size()));
        auto next = outputs.end() - std::ssize(probes);
        for (auto& [lowest, highest] : std::views::values(ranges)) {
            lowest = std::min(lowest, (next++)->numbers().at(0));
            highest = std::max(highest, (next++)->numbers().at(0));
        }
    }
    std::erase_if(ranges, [](const auto& entry) { return !std::isfinite(entry.second[1] - entry.second[0]); });
    return ranges;
}

} // namespace fuselens
