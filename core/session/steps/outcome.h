#pragma once

#include "core/compare/check_result.h"
#include "core/model/transaction/transaction.h"
#include "core/session/steps/excluded_matches.h"

namespace fuselens {

/// What one or more steps came to.
struct Outcome {
    /// A match that was not shown to give the same result.
    struct MatchCheck {
        std::string fusion;
        std::string node;
        CheckResult check;
    };

    struct Edited {
        std::string description;
        std::string claim;
        /// Nothing if there was nothing to run, or that was not asked for.
        std::optional<CheckResult> check;
        std::vector<std::string> warnings;
    };

    struct Applied {
        MatchPlace place;
        ValueId result;

        bool operator==(const Applied&) const = default;
    };

    /// By fusion.
    std::map<std::string, std::size_t> applied;
    /// Applied, although they could not be checked.
    std::vector<MatchCheck> unchecked;
    /// Left out, because they differ.
    std::vector<MatchCheck> leftOut;

    /// Every match that was applied, in order. Of those that a step names, one may have ruled out another.
    std::vector<Applied> trail;
    /// The exceptions that held a match back.
    std::set<MatchPlace> excepted;
    /// The places of a recipe that were passed over, since they went with an excepted match or an earlier step.
    std::vector<MatchPlace> skipped;
    std::vector<Edited> edits;
    Dropped dropped;
    /// How many were shown to give the same result, and by what margin.
    std::size_t confirmed = 0;
    double largestError = 0;

    std::size_t appliedCount() const { return trail.size(); }
    bool changesModel() const { return !trail.empty() || dropped != Dropped(); }
    /// "Dropped 2 unread weights", or "".
    std::string droppedText() const;
    void merge(const Outcome& later);
    /// A few lines for people.
    std::string summary() const;
};

} // namespace fuselens
