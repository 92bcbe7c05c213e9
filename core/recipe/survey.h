#pragma once

#include "core/match/near_misses.h"
#include "core/recipe/finding.h"

namespace fuselens {

/// All that some fusions have to say about one revision.
class Survey {
public:
    /// With an `earlier` survey of a revision that differs little, it looks only around the differences. The two then
    /// share an index, so surveys that build on each other are made one at a time.
    Survey(Workpiece work, std::vector<const Fusion*> fusions, const Survey* earlier = nullptr,
           const Progress& progress = {});

    /// By fusion with the minor ones last, then applicable ones first, then by group. Near misses have no remedies yet.
    std::vector<Finding> findings() const;

private:
    struct Sites {
        std::vector<MatchPtr> matches;
        std::vector<AttemptPtr> misses;
    };

    /// Takes over what is far from any change, and gives the values that need a new look.
    std::vector<ValueId> inherit(const Survey& earlier, const std::vector<ValueId>& changes, bool movesShapes);
    Finding findingOf(const MatchPtr& match) const;

    Workpiece work_;
    std::vector<const Fusion*> fusions_;
    std::shared_ptr<Finder> finder_;
    /// By fusion, in the order of the graph, and including those that others hide.
    std::vector<Sites> sites_;
    std::vector<MatchPtr> outermost_;
    /// By id, whether a node is in one of those, other than tidying.
    std::vector<bool> isTaken_;
};

/// The findings of a new survey, with all remedies.
std::vector<Finding> survey(const Workpiece& work, const std::vector<const Fusion*>& fusions,
                            const Progress& progress = {});

} // namespace fuselens
