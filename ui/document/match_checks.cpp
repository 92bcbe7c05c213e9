#include "ui/document/match_checks.h"

#include <QDeadlineTimer>

#include <utility>

namespace fuselens::ui {

const CheckResult* MatchChecks::of(const Finding& finding) const {
    const auto found = results_.find(finding.key);
    return found == results_.end() || found->second.first != finding.match ? nullptr : &found->second.second;
}

std::size_t MatchChecks::countDiffering(const Fusion* fusion) const {
    return std::ranges::count_if(differing_, [&](MatchKey key) {
        const Finding* finding = key.fusion == fusion ? snapshot_->survey.find(key) : nullptr;
        const CheckResult* check = finding && finding->kind == Finding::Kind::Applicable ? of(*finding) : nullptr;
        return check && check->answer == CheckResult::Answer::Differs;
    });
}

void MatchChecks::follow(SnapshotPtr snapshot) {
    if (snapshot_ && &snapshot->revision.model.source() != &snapshot_->revision.model.source())
        results_.clear();
    snapshot_ = std::move(snapshot);
    next_ = 0;
    worker_.cancel();
    checkNextBatch();
}

void MatchChecks::restart() {
    results_.clear();
    follow(snapshot_);
    emit changed();
}

void MatchChecks::setPaused(bool isPaused) {
    if (std::exchange(isPaused_, isPaused) == isPaused)
        return;
    worker_.cancel();
    checkNextBatch();
}

void MatchChecks::checkNextBatch() {
    if (isPaused_ || !snapshot_)
        return;
    const std::vector<const Finding*>& findings = snapshot_->survey.listed();
    const auto isUnchecked = [&](const Finding* finding) { return finding->match && !of(*finding); };
    while (next_ < findings.size() && !isUnchecked(findings[next_]))
        ++next_;
    std::vector<MatchPtr> batch;
    if (const Finding* urgent = snapshot_->survey.find(urgent_); urgent && isUnchecked(urgent))
        batch.push_back(urgent->match);
    for (const Finding* finding :
         findings | std::views::drop(next_) | std::views::take(200) | std::views::filter(isUnchecked))
        batch.push_back(finding->match);
    if (batch.empty())
        return;
    // Short batches let an urgent match cut in, without a repaint for every check.
    worker_.start([this, snapshot = snapshot_, batch](const Progress& progress) {
        std::vector<std::pair<MatchPtr, CheckResult>> checks;
        const QDeadlineTimer deadline(50);
        for (const MatchPtr& match : batch)
            if (checks.empty() || !deadline.hasExpired())
                checks.emplace_back(match, checker_.check(snapshot->revision.model, *match, progress));
        return [this, checks] {
            for (const auto& check : checks) {
                results_[check.first->key] = check;
                if (check.second.answer == CheckResult::Answer::Differs)
                    differing_.insert(check.first->key);
            }
            emit changed();
            checkNextBatch();
        };
    });
}

} // namespace fuselens::ui
