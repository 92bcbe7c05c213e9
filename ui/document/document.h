// The open model. It owns the history, the selection and the jobs, and turns each revision into a snapshot for the
// panels to show. Every method returns at once: the work runs in the background, and signals tell of its outcome.
#pragma once

#include "core/files/check.h"
#include "core/run/samples/sizes.h"
#include "ui/document/editor.h"
#include "ui/document/exporter.h"
#include "ui/document/history.h"
#include "ui/document/jobs.h"
#include "ui/document/last_action.h"
#include "ui/document/match_checks.h"
#include "ui/document/navigation.h"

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
    const MatchChecks& checks() const { return checks_; }
    /// While busy, the snapshot may be behind, and edits are ignored.
    bool isBusy() const { return jobs_.isRunning() || snapshotMaker_.isBusy(); }

    /// Whether a job is running, or a picture is being made that the user can do without.
    bool canCancel() const;
    void cancel();

    /// If the file cannot be read, what was open stays. Otherwise `then` is called.
    void open(const std::filesystem::path& path, const std::function<void()>& then = {});
    /// Opens `copy`, which holds what `shownPath` did before an export replaced it, as if it were still there.
    void openCopy(const std::filesystem::path& copy, const std::filesystem::path& shownPath,
                  const std::function<void()>& then);
    /// Reads the file again and repeats the history on it. If that fails, what was open stays.
    void reloadAndReplay();

    /// Null until a model is open. The methods below need one.
    const SnapshotPtr& snapshot() const { return snapshot_; }
    const Model& model() const { return snapshot_->revision.model; }
    const EditSession& session() const { return history_.session(); }
    /// What is wrong with the model as it was opened. Empty until `checked`.
    const std::vector<Problem>& problems() const { return problems_; }
    /// Those that are switched on, in the registry's order.
    std::vector<const Fusion*> fusions() const;
    void setEnabled(const Fusion& fusion, bool isEnabled);

    /// Rules that are being typed. They are shown like any others, and become a step before the next one does.
    /// Throws FaultyRules, and then there is no draft.
    void setDraft(const std::optional<steps::UseRules>& rules);
    std::optional<steps::UseRules> draft() const { return draft_ ? std::optional(draft_->first) : std::nullopt; }

    /// Whether the snapshot lacks a step or a switch, and not just another way to look at the model.
    bool isSnapshotBehind() const { return isSnapshotBehind_; }
    /// Calls `action` once the snapshot is up to date.
    void whenShown(const std::function<void()>& action);
    /// Asks for a summary of all steps so far.
    void summarise(LastAction lastAction = {});

    /// What the user has last chosen to run this model with. Edits and exports are checked on the inputs too.
    struct {
        std::vector<std::string> inputSpecs;
        Sizes sizes;
    } runChoices;

signals:
    void opened();
    void problemsChecked();
    /// `isSameView` tells another revision of what was shown from something else.
    void snapshotChanged(bool isSameView);
    void ruleRequested(const std::string& fusion);
    /// The snapshot is up to date by now.
    void summarised(const LastAction& lastAction);
    void busyChanged();
    void progressed(const QString& stage, int percent);
    /// For the status bar.
    void noted(const QString& text);
    /// For a message box each.
    void reported(const QString& title, const QString& text);
    void failed(const QString& message);
    void askedToConfirm(const QString& question, const std::function<void()>& proceed);

private:
    void load(const std::filesystem::path& path, const std::filesystem::path& shownPath,
              const std::function<void()>& then);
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
    /// With the registry that they make of the session's.
    std::optional<std::pair<steps::UseRules, RegistryPtr>> draft_;
    RegistryPtr draftBase_;
    /// The names of the fusions that are switched off.
    std::set<std::string> disabled_;
    std::vector<Problem> problems_;
    std::shared_ptr<MatchChecker> checker_ = std::make_shared<MatchChecker>();
    MatchChecks checks_{*checker_};
    // Last, so that their jobs end before what those use is destroyed.
    Jobs jobs_;
    Worker snapshotMaker_;
    Worker problemFinder_;
    Worker disposer_;
};

} // namespace fuselens::ui
