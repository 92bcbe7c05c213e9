#pragma once

#include "core/compare/match_checker.h"
#include "ui/canvas/text.h"
#include "ui/canvas/theme.h"
#include "ui/document/snapshot.h"
#include "ui/document/worker.h"

namespace fuselens::ui {

/// Runs every match of the current snapshot against its replacement, in the background.
class MatchChecks : public QObject {
    Q_OBJECT

public:
    explicit MatchChecks(MatchChecker& checker) : checker_(checker) {}

    /// Null until it is known.
    const CheckResult* of(const Finding& finding) const;
    /// How many of the fusion's applicable matches are known to change the result.
    std::size_t countDiffering(const Fusion* fusion) const;
    /// Keeps the checks of matches that are as they were.
    void follow(SnapshotPtr snapshot);
    /// This match is next.
    void prioritize(MatchKey key) { urgent_ = key; }
    /// While paused, the checker is free for an edit.
    void setPaused(bool isPaused);

signals:
    void changed();

private:
    void checkNextBatch();

    MatchChecker& checker_;
    SnapshotPtr snapshot_;
    /// A survey keeps the very match where nothing changed, so its address tells whether a check still holds.
    std::map<MatchKey, std::pair<MatchPtr, CheckResult>> results_;
    /// Those that did when they were last checked.
    std::set<MatchKey> differing_;
    MatchKey urgent_;
    /// The findings before this one have their checks.
    std::size_t next_ = 0;
    bool isPaused_ = false;
    Worker worker_;
};

/// How a check is shown. The mark says what the colour says.
struct CheckStyle {
    QString mark = "…";
    QColor colour = theme::current().faintInk;
    QString text = "checking";

    /// `check` is null while it is being made.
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
