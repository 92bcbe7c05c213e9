#include "core/run/loaded_model.h"

namespace fuselens {

LoadedModel::LoadedModel(const Model& model, const RunSettings& settings, const std::vector<std::string>& probes)
    : LoadedModel(Runnable::inFile(model, settings.progress, probes), Runtime(settings.runtime)) {}

Outputs LoadedModel::run(const Feed& feed, const Progress& progress, RunMode mode) const {
    return runtime_.run(runnable_.model, feed, progress, mode, runnable_.needsReloading).outputs;
}

double LoadedModel::time(const Feed& feed, const Progress& progress) const {
    return runtime_.run(runnable_.model, feed, progress, RunMode::Timed).seconds;
}

Execution LoadedModel::trace(const Feed& feed, const Progress& progress, RunMode mode) const {
    runtime_.run(runnable_.model, feed, progress, mode);
    return Execution::collect(runnable_.model.substr(1));
}

Execution LoadedModel::place(const Progress& progress) const {
    const Outputs words = runtime_.run(runnable_.model, {}, progress, RunMode::Placed).outputs;
    Execution execution = Execution::collect(runnable_.model.substr(1));
    for (std::size_t at = 0; at + 2 < words.size(); at += 3)
        execution.events.push_back(
            {words[at].bytes(), words[at + 1].bytes(), shortProviderName(words[at + 2].bytes())});
    return execution;
}

} // namespace fuselens
