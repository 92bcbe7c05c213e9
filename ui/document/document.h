#pragma once

#include "core/files/check.h"
#include "core/probe/values.h"
#include "ui/document/history.h"
#include "ui/document/jobs.h"
#include "ui/document/last_action.h"
#include "ui/document/match_checks.h"
#include "ui/document/navigation_history.h"
#include "ui/document/selection.h"

namespace fuselens::ui {

struct ExportChoices {
    Weights weights = Weights::Automatic;
    bool runsModel = true;
    bool hasBodies = true;
};

/// The open model. It turns what the user asks for into jobs on the session, and the session into snapshots. Every
/// method returns at once: the work runs in the background, and signals tell of its outcome.
class Document : public QObject {
    Q_OBJECT

public:
    Document();

    History& history() { return history_; }
    Jobs& jobs() { return jobs_; }
    Selection& selection() { return selection_; }
    const MatchChecks& checks() const { return checks_; }
    /// While busy, the snapshot may be behind, and edits are ignored.
    bool isBusy() const { return jobs_.isRunning() || views_.isBusy(); }

    /// Whether a job is running, or a picture is being made that the user can do without.
    bool canCancel() const;
    void cancel();

    /// If the file cannot be read, what was open stays. Otherwise `then` is called.
    void open(const std::filesystem::path& path, const std::function<void()>& then = {});
    /// Opens `copy`, which holds what `shownPath` did before an export replaced it, as if it were still there.
    void openCopy(const std::filesystem::path& copy, const std::filesystem::path& shownPath,
                  const std::function<void()>& then);
    /// Reads the file again and repeats the history on it. If that fails, what was open stays.
    void reopenAndRepeat();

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

    // Editing.

    /// Where the selection is after a step.
    enum class Then { Stay, GoOn };

    void perform(const Step& step, Then then = Then::Stay);
    /// It is checked on the inputs that the user has given.
    void edit(const Edit& edit);
    /// All fusions that are switched on and assume nothing.
    void applyAll();
    /// Both ask first if other matches would be lost.
    void apply(const std::vector<MatchKey>& matches, Then then = Then::Stay);
    void applyAllOf(const Fusion* fusion);
    /// Apply all, of the minor fusions alone.
    void tidy();
    /// Leaves the match alone from now on, or allows it again if it is left alone.
    void toggleException(const Finding& finding, Then then = Then::Stay);
    /// `recipe` is called in the background, and `then` if all steps succeed.
    void replay(const std::function<Recipe(const Revision&)>& recipe, const std::function<void()>& then = {});
    /// Repeats the history without the match, which is left alone from then on. `then` is called if that succeeds.
    void takeBack(const Culprit& culprit, const std::function<void()>& then = {});

    // Exporting.

    /// `then` is called if the export succeeds. If a match makes it wrong, that is shown and `blamed`.
    void exportTo(const std::filesystem::path& path, const ExportChoices& choices,
                  const std::function<void()>& then = {});
    /// Of the model as it is now, if that has been exported.
    std::optional<CheckedExport> lastExport() const;
    /// Whether the model's file may hold an export, and no longer the original.
    bool isSourceReplaced() const { return isSourceReplaced_; }
    /// The inputs that the user has last given to this model. Exports are checked on them.
    const std::vector<std::string>& inputSpecs() const { return inputSpecs_; }
    void setInputSpecs(std::vector<std::string> specs) { inputSpecs_ = std::move(specs); }
    /// The sizes that the user has last chosen to run this model with.
    const Sizes& sizes() const { return sizes_; }
    void setSizes(Sizes sizes) { sizes_ = std::move(sizes); }

    /// What the model came to in its last run. Null once it has changed.
    const std::shared_ptr<const Values>& values() const { return values_; }
    void setValues(std::shared_ptr<const Values> values);

    // Navigation.

    const Viewpoint& viewpoint() const { return places_.current().viewpoint; }
    /// Shows another graph or focus, from which Back returns.
    void visit(const Viewpoint& viewpoint, const SelectedItems& selection = {});
    void showGraph(GraphId graph) { visit({graph}); }
    /// Shows the same place in another way.
    void adjust(const Viewpoint& viewpoint);
    void fold(const Folding& folding);
    /// They hold for every place and model.
    const Details& details() const { return details_; }
    void setDetails(const Details& details);
    /// `direction` is -1 for back and 1 for forward.
    bool canGo(int direction) const { return places_.canGo(direction); }
    void go(int direction);
    /// Selects, and brings that into view, in whichever graph or fold it is.
    void goTo(const SelectedItems& selection);
    /// Goes to the next finding of the list, or with -1 to the one before.
    void goToNext(int direction);
    /// Asks for a summary of all steps so far.
    void summarise(LastAction lastAction = {});

signals:
    void opened();
    void checked();
    void valuesChanged();
    void exported(bool replacedSource);
    /// `remedy` takes the match back and exports again.
    void blamed(const QString& text, const std::function<void()>& remedy);
    /// `isSameView` tells another revision of what was shown from something else.
    void snapshotChanged(bool isSameView);
    void revealRequested();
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
    /// Changes a copy of the session, and tells the listener of each step.
    using Task = std::function<Outcome(EditSession&, const Progress&, const EditSession::Listener&)>;

    void load(const std::filesystem::path& path, const std::filesystem::path& shownPath,
              const std::function<void()>& then);
    void findProblems();
    void refresh();
    /// The session's, with the draft.
    Revision shownRevision() const;
    void show(SnapshotPtr snapshot);
    /// Calls `action` once the snapshot is up to date.
    void whenShown(const std::function<void()>& action);
    /// Says so if an edit cannot be made now.
    bool refusesEdits();
    /// Runs the task in the background. Its steps enter the history, and `then` is called.
    void change(const Task& task, const std::function<void(const Outcome&)>& then);
    void performIfAgreed(const Step& step, const std::vector<MatchKey>& matches, Then then = Then::Stay);
    void tell(const Outcome& outcome);
    void startExport(const std::filesystem::path& path, const ExportChoices& choices,
                     const std::function<void()>& then);

    History history_;
    Selection selection_;
    NavigationHistory places_;
    SnapshotPtr snapshot_;
    /// Whether it lacks a step or a switch, and not just another way to look at it.
    bool isSnapshotBehind_ = false;
    /// What to select once the next snapshot is there, and whether to reveal it.
    std::optional<std::pair<SelectedItems, bool>> nextSelection_;
    /// What else to do then.
    std::vector<std::function<void()>> afterSnapshot_;
    Details details_;
    /// With the registry that they make of the session's.
    std::optional<std::pair<steps::UseRules, RegistryPtr>> draft_;
    RegistryPtr draftBase_;
    /// With its edition.
    std::optional<std::pair<CheckedExport, int>> lastExport_;
    /// The chips that the last `goTo` had to open. The next one closes them.
    std::vector<ValueId> borrowedChips_;
    /// The names of the fusions that are switched off.
    std::set<std::string> disabled_;
    std::vector<Problem> problems_;
    bool isSourceReplaced_ = false;
    std::vector<std::string> inputSpecs_;
    Sizes sizes_;
    std::shared_ptr<const Values> values_;
    int editionOfValues_ = 0;
    std::shared_ptr<MatchChecker> checker_ = std::make_shared<MatchChecker>();
    MatchChecks checks_{*checker_};
    // Last, so that their jobs end before what those use is destroyed.
    Jobs jobs_;
    Worker views_;
    Worker problemFinder_;
    Worker disposals_;
};

} // namespace fuselens::ui
