#include "core/compare/runtime_pair.h"

namespace fuselens {

RuntimePair::RuntimePair(const Model& model, const RunSettings& settings)
    : limits_(settings.runtime), progress_(settings.progress.as("Running both models")) {
    // A process may hold its model twice, and a load needs room for a third copy.
    constexpr std::uint64_t copiesOfWeights = 3;
    Runtime::Options half = limits_;
    half.memory = limits_.memory.value_or(*modestLimits().memory) / 2;
    const std::uint64_t weights = Parameters::of(model).bytes;
    const bool repaysProcess = model.operatorCount() >= 100 || weights >= 10'000'000;
    // The memory of a device is not watched.
    if (repaysProcess && copiesOfWeights * weights <= *half.memory && limits_.choice->about.provider == "CPU") {
        first_ = Runtime(half);
        second_.emplace(half);
    }
}

void RuntimePair::startSecond(const Runnable& model, const Feed& feed, const std::vector<RunMode>& modes) {
    if (!second_)
        return;
    // Nobody wants what is left of the earlier runs, and on inputs that the first model refused they may never end.
    background_ = std::make_unique<Background>();
    started_.clear();
    startedOn_ = feed;
    for (const RunMode mode : modes)
        started_[mode] = start(model, feed, mode);
}

Outputs RuntimePair::runFirst(const Runnable& model, const Feed& feed, RunMode mode) try {
    progress_("", 0, 0);
    return LoadedModel(model, first_).run(feed, progress_, mode);
} catch (const OverMemory&) {
    if (!second_)
        throw;
    takeTurns();
    return runFirst(model, feed, mode);
}

Outputs RuntimePair::runSecond(const Runnable& model, const Feed& feed, RunMode mode) {
    if (second_)
        try {
            progress_("", 0, 0);
            const bool isStarted = started_.contains(mode) && feed == startedOn_;
            return await(isStarted ? std::move(started_.extract(mode).mapped()) : start(model, feed, mode), progress_);
        } catch (const OverMemory&) {
            takeTurns();
        }
    return runFirst(model, feed, mode);
}

void RuntimePair::setTimeout(std::chrono::milliseconds timeout) {
    limits_.timeout = timeout;
    first_.setTimeout(timeout);
    if (second_)
        second_->setTimeout(timeout);
}

std::future<Outputs> RuntimePair::start(const Runnable& model, const Feed& feed, RunMode mode) {
    return background_->start([loaded = LoadedModel(model, *second_), feed, mode](const Progress& progress) {
        return loaded.run(feed, progress, mode);
    });
}

void RuntimePair::takeTurns() {
    background_.reset();
    started_.clear(); // a future keeps its task, and so the process
    second_.reset();
    first_ = Runtime(limits_);
}

} // namespace fuselens
