#include "core/session/steps/pending_checks.h"

namespace fuselens {

void PendingChecks::add(MatchChecker& checker, const Model& model, const Match& match, const Progress& progress) {
    constexpr std::size_t mostPending = 1000; // each holds its two subgraphs
    if (results_.size() == mostPending)
        takeOldest(progress);
    results_.push(
        background_.start([this, checked = Outcome::MatchCheck{match.key.fusion->name, model.label(match.patch.site)},
                           run = checker.prepare(model, match)](const Progress& own) mutable {
            if (!hasFailed_)
                checked.check = run(own);
            hasFailed_ |= checked.check.answer == CheckResult::Answer::Differs;
            if (hasFailed_)
                throw Failed();
            return checked;
        }));
}

void PendingChecks::finish(const Progress& progress) {
    for (const std::size_t total = results_.size(); !results_.empty();)
        takeOldest(progress.as("Checking the matches", total - results_.size(), total));
}

void PendingChecks::takeOldest(const Progress& progress) {
    std::future<Outcome::MatchCheck> oldest = std::move(results_.front());
    results_.pop();
    progress("", 0, 0);
    outcome_.record(await(std::move(oldest), progress));
}

} // namespace fuselens
