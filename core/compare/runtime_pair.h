// A RuntimePair holds the processes in which the two models of a comparison run.
//
// If it can, it gives each model a process, with half of the memory limit, so that the second loads and runs while the
// first does. Once either needs more than its half, both move to one process with the whole limit, and take turns.
// The results are the same either way.
#pragma once

#include "core/base/background.h"
#include "core/run/loaded_model.h"

namespace fuselens {

class RuntimePair {
public:
    /// The size of `model`, which is either of the two, decides whether they start in a process each.
    RuntimePair(const Model& model, const RunSettings& settings);

    /// Starts runs that `runSecond` is likely to be asked for, in place of those that were started before.
    void startSecond(const Runnable& model, const Feed& feed, const std::vector<RunMode>& modes);
    /// These throw as Runtime does.
    Outputs runFirst(const Runnable& model, const Feed& feed, RunMode mode);
    Outputs runSecond(const Runnable& model, const Feed& feed, RunMode mode);
    void setTimeout(std::chrono::milliseconds timeout);

private:
    std::future<Outputs> start(const Runnable& model, const Feed& feed, RunMode mode);
    void takeTurns();

    Runtime::Options limits_;
    const Progress progress_;
    Runtime first_{limits_};
    /// Empty if both models take turns in `first_`.
    std::optional<Runtime> second_;
    /// All runs in `second_` go through this, so that it never needs another process.
    std::unique_ptr<Background> background_ = std::make_unique<Background>();
    /// The runs that were started early, and their inputs.
    std::map<RunMode, std::future<Outputs>> started_;
    Feed startedOn_;
};

} // namespace fuselens
