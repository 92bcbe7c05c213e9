// Times the matches of the current snapshot in the background. It never makes the document busy, and stops for any
// other work, which would disturb the measurement.
#pragma once

#include "core/compare/match_timer.h"
#include "ui/canvas/theme.h"
#include "ui/document/snapshot.h"
#include "ui/document/worker.h"

namespace fuselens::ui {

class MatchTimes : public QObject {
    Q_OBJECT

public:
    /// The name in QSettings of the user's choice whether matches are timed.
    static constexpr auto settingKey = "timesMatches";

    MatchTimes();

    /// The time of this finding, or null until it has been measured. Only matches that can be applied get one.
    const MatchTime* of(const Finding& finding) const;
    /// The sum over the fusion's applicable matches. Empty if it has none, or if some are still to be measured.
    std::optional<MatchTime> totalOf(const Fusion* fusion) const;
    /// The sizes and the runtime of the measurements, in words.
    const std::string& conditions() const { return conditions_; }
    /// The timer that has given these times, so that a report can have the same. Null while timing is switched off.
    std::shared_ptr<MatchTimer> timer() const { return isEnabled_ ? timer_ : nullptr; }

    /// Switches to a new snapshot, keeping the times of the matches that have not changed.
    void follow(SnapshotPtr snapshot);
    /// Forgets all times, and measures with these sizes and inputs on the runtime that is chosen now.
    void restart(const RunSettings& settings);
    /// Moves this match to the front of the queue.
    void prioritize(MatchKey key) { urgent_ = key; }

    bool isEnabled() const { return isEnabled_; }
    /// Takes the user's choice, and remembers it.
    void setEnabled(bool isEnabled);
    /// The document has the times wait for its jobs, its checks and its totals.
    void setWaiting(bool isWaiting);
    /// Whether matches are left to time, unless that is switched off.
    bool isBusy() const { return isEnabled_ && !isComplete_; }

signals:
    void changed();

private:
    void resume();
    void timeNextBatch();

    std::shared_ptr<MatchTimer> timer_ = std::make_shared<MatchTimer>();
    SnapshotPtr snapshot_;
    /// A new survey reuses the Match object where nothing changed, so its address tells whether a time still holds.
    std::map<MatchKey, std::pair<MatchPtr, MatchTime>> times_;
    /// Caches `totalOf`.
    mutable std::map<const Fusion*, std::optional<MatchTime>> totals_;
    std::string conditions_;
    MatchKey urgent_;
    /// How far two passes over the survey's list have come. The second is for the alternatives.
    std::size_t next_ = 0;
    bool isEnabled_;
    bool isWaiting_ = false;
    bool isComplete_ = true;
    Worker worker_;
};

/// How a time is shown. The words repeat the colour's meaning for those who cannot see it.
struct TimeStyle {
    /// "−0.4 ms", "slower", or "≈" for no clear difference.
    QString brief;
    QColor colour = theme::current().faintInk;

    explicit TimeStyle(const MatchTime& time);
};

} // namespace fuselens::ui
