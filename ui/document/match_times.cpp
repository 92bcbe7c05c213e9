#include "ui/document/match_times.h"

#include "ui/canvas/text.h"

#include <QDeadlineTimer>
#include <QSettings>

#include <utility>

namespace fuselens::ui {

MatchTimes::MatchTimes() : isEnabled_(QSettings().value(settingKey, true).toBool()) {
    // Nobody has asked for the times, so a failure only ends the measuring until the next snapshot.
    connect(&worker_, &Worker::failed, this, [this] {
        isComplete_ = true;
        emit changed();
    });
}

const MatchTime* MatchTimes::of(const Finding& finding) const {
    const auto found = times_.find(finding.key);
    return found == times_.end() || found->second.first != finding.match || !finding.canBeApplied()
               ? nullptr
               : &found->second.second;
}

std::optional<MatchTime> MatchTimes::totalOf(const Fusion* fusion) const {
    const auto [entry, isNew] = totals_.try_emplace(fusion);
    std::optional<MatchTime>& total = entry->second;
    if (!isNew || !snapshot_)
        return total;
    for (const Finding* finding : snapshot_->survey.applicable(fusion)) {
        const MatchTime* time = of(*finding);
        if (!time)
            return total = std::nullopt;
        (total ? *total : total.emplace()).add(*time);
    }
    return total;
}

void MatchTimes::follow(SnapshotPtr snapshot) {
    snapshot_ = std::move(snapshot);
    totals_.clear();
    next_ = 0;
    isComplete_ = !snapshot_;
    resume();
}

void MatchTimes::restart(const RunSettings& settings) {
    timer_ = std::make_shared<MatchTimer>(settings);
    times_.clear();
    conditions_.clear();
    follow(snapshot_);
    emit changed();
}

void MatchTimes::setEnabled(bool isEnabled) {
    QSettings().setValue(settingKey, isEnabled);
    isEnabled_ = isEnabled;
    resume();
    emit changed();
}

void MatchTimes::setWaiting(bool isWaiting) {
    if (std::exchange(isWaiting_, isWaiting) != isWaiting)
        resume();
}

void MatchTimes::resume() {
    worker_.cancel();
    timeNextBatch();
}

void MatchTimes::timeNextBatch() {
    if (!isBusy() || isWaiting_)
        return;
    const std::vector<const Finding*>& findings = snapshot_->survey.listed();
    const auto isUntimed = [&](const Finding* finding) { return finding->canBeApplied() && !of(*finding); };
    std::vector<MatchPtr> batch;
    if (const Finding* urgent = snapshot_->survey.find(urgent_); urgent && isUntimed(urgent))
        batch.push_back(urgent->match);
    // The list is gone through twice, since the sums need no alternative.
    constexpr std::size_t mostInBatch = 1000;
    for (std::size_t place = next_; place < 2 * findings.size() && batch.size() < mostInBatch; ++place)
        if (const Finding* finding = findings[place % findings.size()];
            finding->isOptional() == (place >= findings.size()) && isUntimed(finding))
            batch.push_back(finding->match);
        else if (place == next_)
            ++next_;
    if (isComplete_ = batch.empty(); isComplete_) {
        emit changed();
        return;
    }
    // Short batches let an urgent match cut in, and lose little when a click interrupts them.
    worker_.start([this, timer = timer_, snapshot = snapshot_, batch](const Progress& progress) {
        const Model& model = snapshot->revision.model;
        std::vector<std::pair<MatchPtr, MatchTime>> times;
        const QDeadlineTimer deadline(150);
        for (const MatchPtr& match : batch)
            if (times.empty() || !deadline.hasExpired())
                times.emplace_back(match, timer->time(model, *match, progress));
        return [this, times, conditions = timer->conditionsFor(model, progress)] {
            for (const auto& time : times) {
                times_[time.first->key] = time;
                totals_.erase(time.first->key.fusion);
            }
            conditions_ = conditions;
            emit changed();
            timeNextBatch();
        };
    });
}

TimeStyle::TimeStyle(const MatchTime& time) {
    using enum MatchTime::Verdict;
    const MatchTime::Verdict verdict = time.verdict();
    brief = verdict == Faster ? qt(time.changeText())
                              : std::array{"–", "", "≈", "slower"}.at(static_cast<std::size_t>(verdict));
    if (verdict == Faster || verdict == Slower)
        colour = theme::current().legible(verdict == Faster ? theme::added : theme::removed);
}

} // namespace fuselens::ui
