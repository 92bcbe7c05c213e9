// Nearly every match passes its check, so a step need not wait for one before it applies the match and looks for the
// next. PendingChecks runs the checks meanwhile, in their order. If one fails, the step's result must be discarded.
#pragma once

#include "core/base/background.h"
#include "core/compare/match_checker.h"
#include "core/session/steps/outcome.h"

#include <queue>

namespace fuselens {

class PendingChecks {
public:
    /// A match that has been applied gives another result.
    class Failed : public std::exception {};

    /// The results are recorded in `outcome`.
    explicit PendingChecks(Outcome& outcome) : outcome_(outcome) {}

    /// Throws Failed, for this match or an earlier one.
    void add(MatchChecker& checker, const Model& model, const Match& match, const Progress& progress);
    /// Waits for all checks. Throws Failed.
    void finish(const Progress& progress);

private:
    void takeOldest(const Progress& progress);

    Outcome& outcome_;
    std::queue<std::future<Outcome::MatchCheck>> results_;
    /// Only the tasks use this. No check runs after one has failed, so what the checker remembers is free of timing.
    bool hasFailed_ = false;
    Background background_;
};

} // namespace fuselens
