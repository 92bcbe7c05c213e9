// Checks in the background that each match of the current snapshot gives the same result as its replacement.
#pragma once

#include "core/compare/match_checker.h"
#include "ui/canvas/text.h"
#include "ui/canvas/theme.h"
#include "ui/document/snapshot.h"
#include "ui/document/worker.h"

namespace fuselens::ui {

class MatchChecks : public QObject {
    Q_OBJECT

public:
    explicit MatchChecks(MatchChecker& checker) : checker_(checker) {
        connect(&worker_, &Worker::busyChanged, this, &MatchChecks::busyChanged);
    }

    /// The result for this finding, or null until it has been checked.
    const CheckResult* of(const Finding& finding) const;
    /// How many of the fusion's applicable matches are known to change the result.
    std::size_t countDiffering(const Fusion* fusion) const;
    /// Switches to a new snapshot, keeping the results of the matches that have not changed.
    void follow(SnapshotPtr snapshot);
    /// Forgets all results, as when another runtime has been chosen.
    void restart();
    /// Moves this match to the front of the queue.
    void prioritize(MatchKey key) { urgent_ = key; }
    /// While paused, the checker is free for an edit.
    void setPaused(bool isPaused);
    bool isBusy() const { return worker_.isBusy(); }

signals:
    void changed();
    void busyChanged();

private:
    void checkNextBatch();

    MatchChecker& checker_;
    SnapshotPtr snapshot_;
    /// A new survey reuses the Match object where nothing changed, so its address tells whether a result still holds.
    std::map<MatchKey, std::pair<MatchPtr, CheckResult>> results_;
    /// The matches that changed the result when they were last checked.
    std::set<MatchKey> differing_;
    MatchKey urgent_;
    /// The findings before this index in the survey's list need no further check.
    std::size_t next_ = 0;
    bool isPaused_ = false;
    Worker worker_;
};

/// How the result of a check is shown. The mark repeats the colour's meaning for those who cannot see it.
struct CheckStyle {
    QString mark = "…";
    QColor colour = theme::current().faintInk;
    QString text = "checking";

    /// `check` is null while the check is still running.
    explicit CheckStyle(const CheckResult* check) {
        if (!check)
            return;
        const auto answer = static_cast<std::size_t>(check->answer);
        mark = std::array{"✓", "✕", "?"}.at(answer);
        colour = theme::current().legible(std::array{theme::added, theme::removed, theme::doubt}.at(answer));
        text = qt(check->text());
    }
};

} // namespace fuselens::ui
