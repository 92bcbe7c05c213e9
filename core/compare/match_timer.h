// A MatchTimer measures what a match is worth. It cuts out the nodes that go and the nodes that come as two small
// models, and runs those in turns, at the sizes that they have in a typical run of the whole model. Both hold their
// weights as constants and have the runtime's optimisations on, so a fusion that the runtime makes by itself gains
// nothing.
#pragma once

#include "core/compare/match_time.h"
#include "core/fuse/match/search.h"
#include "core/run/samples/actual_sizes.h"

#include <mutex>

namespace fuselens {

/// It is thread-safe, and measures one match at a time.
class MatchTimer {
public:
    /// The sizes, the first set of inputs and the runtime of `settings` count. Its limits and its Progress do not.
    explicit MatchTimer(RunSettings settings = {});

    /// Matches that are equal apart from their names and weights are timed once, also across revisions. A match that
    /// is too large, or that fails to run, is "not timed".
    MatchTime time(const Model& model, const Match& match, const Progress& progress = {});
    /// The sizes of the model's dynamic axes at which its matches are timed.
    Sizes sizesFor(const Model& model, const Progress& progress = {});
    /// "at batch=1, seq=64, on ONNX Runtime 1.32.0, CPU".
    std::string conditionsFor(const Model& model, const Progress& progress = {});

private:
    const ActualSizes& actualSizesOf(const Model& model, const Progress& progress);
    /// The runtime for two models that need about this many bytes.
    Runtime runtimeFor(std::int64_t bytes);

    std::mutex mutex_;
    RunSettings settings_;
    /// The sizes, with the facts stamp of the model that they are for.
    std::optional<std::pair<std::uint64_t, ActualSizes>> sizes_;
    std::optional<Runtime> runtime_;
    /// The bytes of the models that `runtime_` has loaded.
    std::int64_t loadedBytes_ = 0;
    /// By a description of both small models.
    std::unordered_map<std::string, MatchTime> times_;
};

} // namespace fuselens
