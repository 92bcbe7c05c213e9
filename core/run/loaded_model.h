// The one way to run a model. Checks, exports, profiles, values and the search of `shrink` all go through it.
#pragma once

#include "core/run/runtime/execution.h"
#include "core/run/runtime/runnable.h"
#include "core/run/settings.h"

namespace fuselens {

/// A model that is ready to run on any number of inputs. The runtime loads it on the first run. Several threads may run
/// it at once. All runs throw Refusal if the runtime rejects the model or the inputs, OverLimit, or Error after a
/// crash.
class LoadedModel {
public:
    /// Uses a runtime of its own. `probes` names inner values, which follow the model's outputs in each result.
    LoadedModel(const Model& model, const RunSettings& settings, const std::vector<std::string>& probes = {});
    /// Uses a runtime that other models may share.
    LoadedModel(Runnable runnable, Runtime runtime) : runnable_(std::move(runnable)), runtime_(std::move(runtime)) {}

    Outputs run(const Feed& feed, const Progress& progress = {}, RunMode mode = RunMode::Plain) const;
    /// The seconds that one run takes with the runtime's own optimisations on.
    double time(const Feed& feed, const Progress& progress) const;
    /// Runs the model, which must be in a file, under ONNX Runtime's profiler. `mode` is Traced or Profiled.
    Execution trace(const Feed& feed, const Progress& progress, RunMode mode) const;
    /// Only loads the model, which must be in a file. The events say which provider took each kernel. There are none if
    /// the runtime does not tell.
    Execution place(const Progress& progress) const;

    /// The operators that have no CPU kernel, and run as their definitions in other operators.
    const std::vector<std::string>& byDefinition() const { return runnable_.byDefinition; }

private:
    Runnable runnable_;
    Runtime runtime_;
};

} // namespace fuselens
