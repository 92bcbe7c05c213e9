// The open model, with its history, selection and jobs. No method blocks: work runs in the background, and signals
// report the outcome.
//
// The panels show a Snapshot, an immutable picture of one revision. Applying a match, for example, goes like this: the
// Editor runs a job on a copy of the session, the new session enters the History, the Document builds the next Snapshot
// on another thread, and `snapshotChanged` tells the panels. Until then they keep showing the old one.
#pragma once

#include "core/files/check.h"
#include "core/run/inputs/inputs.h"
#include "ui/document/editor.h"
#include "ui/document/exporter.h"
#include "ui/document/history.h"
#include "ui/document/jobs.h"
#include "ui/document/last_action.h"
#include "ui/document/match_checks.h"
#include "ui/document/match_times.h"
#include "ui/document/navigation.h"
#include "ui/document/totals.h"

namespace fuselens::ui {

class Document : public QObject {
    Q_OBJECT

public:
    Document();

    History& history() { return history_; }
    Jobs& jobs() { return jobs_; }
    Selection& selection() { return selection_; }
    Navigation& navigation() { return navigation_; }
    Editor& editor() { return editor_; }
    Exporter& exporter() { return exporter_; }
    MatchChecks& checks() { return checks_; }
    Totals& totals() { return totals_; }
    MatchTimes& times() { return times_; }
    /// While the document is busy, the snapshot may be out of date, and edits are ignored.
    bool isBusy() const { return jobs_.isRunning() || snapshotMaker_.isBusy(); }

    /// True while a job runs, or a snapshot is being made that only changes the viewpoint.
    bool canCancel() const;
    void cancel();

    /// Calls `then` on success. If the file cannot be read, the open model stays.
    void open(const std::filesystem::path& path, const std::function<void()>& then = {});
    /// Opens `copy` under the name `shownPath`. Recovery needs this when an export has overwritten the original.
    void openCopy(const std::filesystem::path& copy, const std::filesystem::path& shownPath,
                  const std::function<void()>& then);
    /// Reads the file again and replays the history on it. If that fails, the open model stays.
    void reloadAndReplay();

    /// Null until a model is open. The methods below need one.
    const SnapshotPtr& snapshot() const { return snapshot_; }
    const Model& model() const { return snapshot_->revision.model; }
    const EditSession& session() const { return history_.session(); }
    /// What is wrong with the model as it was opened. Empty until `problemsChecked` is emitted.
    const std::vector<Problem>& problems() const { return problems_; }
    /// The fusions that are switched on, in the registry's order.
    std::vector<const Fusion*> fusions() const;
    void setEnabled(const Fusion& fusion, bool isEnabled);

    /// Sets the draft: rules that the user is still typing. Their matches are shown like any others, and they enter the
    /// history just before the next step. Throws FaultyRules, which leaves no draft.
    void setDraft(const std::optional<steps::UseRules>& rules);
    std::optional<steps::UseRules> draft() const { return draft_ ? std::optional(draft_->first) : std::nullopt; }

    /// True if the snapshot lacks a step or a change of fusions or draft. A new viewpoint alone does not count.
    bool isSnapshotBehind() const { return isSnapshotBehind_; }
    /// Calls `action` once the snapshot is up to date.
    void whenShown(const std::function<void()>& action);
    /// Emits `summarised` once the snapshot is up to date.
    void summarise(LastAction lastAction = {});

    /// The user's last choices in the run dialog, and the inputs that those gave. Edits and exports are checked on
    /// these inputs too.
    struct {
        InputOptions options;
        std::vector<Feed> inputs;
    } runChoices;

signals:
    void opened();
    void problemsChecked();
    /// `isSameView` is true if the new snapshot shows the same part of the same model, so the view can stay put.
    void snapshotChanged(bool isSameView);
    void ruleRequested(const std::string& fusion);
    void summarised(const LastAction& lastAction);
    void busyChanged();
    void runtimeChanged();
    void runChoicesChanged();
    void progressed(const QString& stage, int percent);
    /// Carries a message for the status bar.
    void noted(const QString& text);
    /// Each of these three opens a message box.
    void reported(const QString& title, const QString& text);
    void failed(const QString& message);
    void askedToConfirm(const QString& question, const std::function<void()>& proceed);

private:
    void load(const std::filesystem::path& path, const std::filesystem::path& shownPath,
              const std::function<void()>& then);
    void retimeMatches();
    void findProblems();
    void refresh();
    void show(SnapshotPtr snapshot);

    History history_;
    Selection selection_;
    Navigation navigation_{selection_};
    Editor editor_{*this};
    Exporter exporter_{*this};
    SnapshotPtr snapshot_;
    bool isSnapshotBehind_ = false;
    std::vector<std::function<void()>> afterSnapshot_;
    /// The draft, and the registry that results from adding it to `draftBase_`.
    std::optional<std::pair<steps::UseRules, RegistryPtr>> draft_;
    RegistryPtr draftBase_;
    /// The names of the fusions that are switched off.
    std::set<std::string> disabled_;
    std::vector<Problem> problems_;
    std::shared_ptr<MatchChecker> checker_ = std::make_shared<MatchChecker>();
    MatchChecks checks_{*checker_};
    MatchTimes times_;
    // The workers come last, so that their jobs end before the members that they use are destroyed.
    Totals totals_{*this};
    Jobs jobs_;
    Worker snapshotMaker_;
    Worker problemFinder_;
    Worker disposer_;
};

} // namespace fuselens::ui
