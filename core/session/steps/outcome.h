// An Outcome reports what one or more steps did: the matches applied or left out, the edits, and their checks.
#pragma once

#include "core/compare/check_result.h"
#include "core/model/transaction/transaction.h"
#include "core/session/steps/excluded_matches.h"

namespace fuselens {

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
        /// Empty if there was nothing to run, or checking was off.
        std::optional<CheckResult> check;
        std::vector<std::string> warnings;
    };

    struct Applied {
        MatchPlace place;
        ValueId result;

        bool operator==(const Applied&) const = default;
    };

    /// The matches of one fusion that Apply all has left, since the target would run them more slowly.
    struct Slower {
        std::size_t count = 0;
        std::string reason;
    };

    /// The number of applied matches of each fusion.
    std::map<std::string, std::size_t> applied;
    /// The matches that were applied although they could not be checked.
    std::vector<MatchCheck> unchecked;
    /// The matches that were left out because their results differ.
    std::vector<MatchCheck> leftOut;

    std::map<std::string, Slower> slower;

    /// Every applied match, in order. A step may name more, since one match can rule out another.
    std::vector<Applied> trail;
    /// The excluded places that held a match back.
    std::set<MatchPlace> excepted;
    /// The places of a recipe that were skipped, because an excluded match or an earlier step removed them.
    std::vector<MatchPlace> skipped;
    std::vector<Edited> edits;
    Dropped dropped;
    /// How many matches were shown to give the same result, and the largest difference that was seen.
    std::size_t confirmed = 0;
    double largestError = 0;

    std::size_t appliedCount() const { return trail.size(); }
    bool changesModel() const { return !trail.empty() || dropped != Dropped(); }
    /// For example, "Dropped 2 unread constants (1 MB)". Empty if nothing was dropped.
    std::string droppedText() const;
    /// Counts the match as confirmed, or lists it as unchecked or left out.
    void record(const MatchCheck& checked);
    void merge(const Outcome& later);
    std::string summary() const;
};

} // namespace fuselens
