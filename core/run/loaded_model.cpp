#include "core/run/loaded_model.h"

#include <fstream>

namespace fuselens {

LoadedModel::LoadedModel(const Model& model, const RunSettings& settings, const std::vector<std::string>& probes)
    : LoadedModel(Runnable::inFile(model, settings.progress, probes), Runtime(settings.runtime)) {}

Outputs LoadedModel::run(const Feed& feed, const Progress& progress, RunMode mode) const {
    return runtime_.run(runnable_.model, feed, progress, mode, runnable_.needsReloading).outputs;
}

double LoadedModel::time(const Feed& feed, const Progress& progress) const {
    return runtime_.run(runnable_.model, feed, progress, RunMode::Timed).seconds;
}

void LoadedModel::trace(const Feed& feed, const Progress& progress,
                        const std::function<void(std::string_view)>& onEvent) const {
    runtime_.run(runnable_.model, feed, progress, RunMode::Traced);
    // The runner writes the trace beside the model. It has one event on each line, and may be hundreds of megabytes.
    for (const std::filesystem::path& file : std::filesystem::directory_iterator(runnable_.folder->path()))
        if (file.extension() == ".json") {
            std::ifstream events(file);
            for (std::string line; std::getline(events, line);)
                onEvent(std::string_view(line).substr(0, line.rfind('}') + 1));
            std::filesystem::remove(file);
        }
}

} // namespace fuselens
