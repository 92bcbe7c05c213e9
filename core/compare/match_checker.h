#pragma once

#include "core/compare/subgraph_check.h"
#include "core/fuse/match/search.h"

#include <mutex>
#include <unordered_map>

namespace fuselens {

/// Runs matches against their replacements, with the model's real constants. Threads may share one.
class MatchChecker {
public:
    explicit MatchChecker(Runtime::Options options = {}) : runtime_(std::move(options)) {}

    /// Whatever goes wrong makes the answer "not checked".
    CheckResult check(const Model& model, const Match& match, const Progress& progress = {});

private:
    /// Matches that differ only in their weights, as those in the layers of a model do.
    struct Family {
        std::unordered_map<std::size_t, CheckResult> byWeights;
        bool areAllSame = true;
    };

    std::mutex mutex_;
    Runtime runtime_;
    /// The sizings and what is written hold for the revisions that have this stamp on their facts.
    std::optional<std::pair<std::uint64_t, bool>> sizedFor_;
    std::vector<ConcreteSizes> sizeSets_;
    SubgraphCheck::RunnableCache runnables_;
    /// By a hash of both graphs, their sizes and their single numbers.
    std::unordered_map<std::size_t, Family> families_;
};

} // namespace fuselens
