// A MatchChecker runs matched nodes against their replacement, with the model's real constants. It is thread-safe.
#pragma once

#include "core/compare/subgraph_check.h"
#include "core/fuse/match/search.h"

#include <mutex>
#include <unordered_map>

namespace fuselens {

class MatchChecker {
public:
    /// Needs the model no longer, so it may run on another thread while that changes. It needs its MatchChecker.
    using Prepared = std::function<CheckResult(const Progress&)>;

    explicit MatchChecker(Runtime::Options options = {}) : options_(std::move(options)) {}

    /// Any Error makes the answer "not checked".
    CheckResult check(const Model& model, const Match& match, const Progress& progress = {}) {
        return prepare(model, match)(progress);
    }
    /// Does the part of `check` that reads the model, and returns the rest.
    Prepared prepare(const Model& model, const Match& match);

private:
    /// Matches that differ only in their weights, as those in the layers of a model do.
    struct Family {
        std::unordered_map<std::size_t, CheckResult> byWeights;
        bool areAllSame = true;
    };

    CheckResult run(const SubgraphCheck& subgraphs, const Runtime& runtime, std::size_t generation,
                    const Progress& progress);

    /// Guards all but the families.
    std::mutex mutex_;
    Runtime::Options options_;
    Runtime runtime_{options_};
    /// How often another runtime has been chosen. Results from the earlier ones no longer count.
    std::size_t generation_ = 0;
    /// The facts stamp and the one-sequence assumption for which `sizeSets_` and `runnables_` are valid.
    std::optional<std::pair<std::uint64_t, bool>> sizedFor_;
    std::vector<ConcreteSizes> sizeSets_;
    SubgraphCheck::RunnableCache runnables_;
    std::mutex familiesMutex_;
    /// The key is `SubgraphCheck::hashWithoutWeights`.
    std::unordered_map<std::size_t, Family> families_;
};

} // namespace fuselens
