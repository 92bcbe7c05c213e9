#pragma once

#include "core/io/check.h"
#include "core/recipe/checked_export.h"
#include "core/recipe/recipe.h"
#include "ui/document/proofs.h"
#include "ui/document/trail.h"

#include <QUndoStack>

#include <deque>

namespace fuselens::ui {

struct ExportChoices {
    Weights weights = Weights::Automatic;
    bool runsModel = true;
};

/// The open model, its history and what is selected in it. Every method returns at once: the work runs in the
/// background, and signals tell of its outcome. A job that is asked for while another runs waits for its turn.
class Document : public QObject {
    Q_OBJECT

public:
    Document();

    /// If the file cannot be read, what was open stays. Otherwise `then` is called.
    void open(const std::filesystem::path& path, const std::function<void()>& then = {});
    /// Opens `copy`, which holds what `path` did before an export replaced it, as if it were still there.
    void openCopy(const std::filesystem::path& copy, const std::filesystem::path& path,
                  const std::function<void()>& then);
    /// Reads the file again and repeats the history on it. If that fails, what was open stays.
    void reopenAndRepeat();
    /// Null until a model is open. The methods below need one.
    const SnapshotPtr& snapshot() const { return snapshot_; }
    const Model& model() const { return snapshot_->work.model; }
    const Model& original() const { return original_; }
    std::size_t originalNodeCount() const { return originalNodeCount_; }
    const Proofs& proofs() const { return proofs_; }
    /// What is wrong with the model as it was opened. Empty until `checked`.
    const std::vector<Problem>& problems() const { return problems_; }

    /// While busy, the snapshot may be behind, and edits are ignored.
    bool isBusy() const { return edits_.isBusy() || views_.isBusy(); }
    /// Whether there is a job that `cancel` stops. Undo must wait for it.
    bool isEditing() const { return edits_.isBusy(); }
    /// Whether a job that writes a file is running or waiting.
    bool isWriting() const { return (isEditing() && isWriting_) || std::ranges::any_of(waiting_, &Turn::writes); }
    /// Stops the running job. Those that wait go on.
    void cancel();
    /// Calls `action` now, or once the jobs before it have ended.
    void inTurn(const std::function<void()>& action, bool writes = false);

    void perform(const Step& step);
    /// Both ask first if other matches would be lost.
    void apply(const std::vector<MatchKey>& matches);
    void applyAllOf(const Fusion* fusion);
    /// The selected matches that can be applied.
    std::vector<MatchKey> applicableSelection() const;
    /// The chosen finding, if there is just one and it is no near miss.
    const Finding* chosenMatch() const;
    /// Leaves the match alone from now on, or allows it again if it is left alone.
    void toggleException(const Finding& finding);
    /// `recipe` is called in the background, and `then` if all steps succeed.
    void replay(const std::function<Recipe()>& recipe, const std::function<void()>& then = {});
    /// The steps that are not undone.
    Recipe recipe() const;
    QUndoStack& history() { return history_; }
    /// Whether the model differs from what was last opened or exported.
    bool isModified() const { return state_.edition != savedEdition_; }
    /// Whether the model's file may hold an export, and no longer the original.
    bool isSourceReplaced() const { return isSourceReplaced_; }
    /// Equal while the model stays the same, and larger for each new one.
    int edition() const { return state_.edition; }
    /// `then` is called if the export succeeds. If a match makes it wrong, that is shown and `blamed`.
    void exportTo(const std::filesystem::path& path, const ExportChoices& choices,
                  const std::function<void()>& then = {});
    /// Repeats the history without the match, which is left alone from then on. `then` is called if that succeeds.
    void takeBack(const Culprit& culprit, const std::function<void()>& then = {});
    /// The inputs that the user has last given to this model. Exports are checked on them.
    const std::vector<std::string>& inputSpecs() const { return inputSpecs_; }
    void setInputSpecs(std::vector<std::string> specs) { inputSpecs_ = std::move(specs); }
    /// Runs other work that the user waits for, with progress and Cancel.
    void run(const Worker::Job& job, bool writes = false);
    /// The same for work that writes `path`. `then` is called if it succeeds.
    void write(const std::filesystem::path& path, const std::function<void(const Progress&)>& job,
               const std::function<void()>& then = {});

    /// Those that are switched on, in the catalogue's order.
    const std::vector<const Fusion*>& fusions() const { return fusions_; }
    void setEnabled(const Fusion* fusion, bool isEnabled);
    const Viewpoint& viewpoint() const { return trail_.current().viewpoint; }
    /// Shows another graph or focus, from which Back returns.
    void visit(const Viewpoint& viewpoint, const Emphasis& selection = {});
    void showGraph(GraphId graph) { visit({graph}); }
    void fold(const Folding& folding);
    /// `direction` is -1 for back and 1 for forward.
    bool canGo(int direction) const { return trail_.canGo(direction); }
    void go(int direction);

    const Emphasis& selection() const { return selection_; }
    void select(Emphasis selection);
    /// The picked nodes, with those of the chosen findings, as far as they lie in the shown graph.
    std::vector<NodeId> selectedNodes() const;
    /// Selects, and brings that into view, in whichever graph or fold it is.
    void goTo(const Emphasis& selection);

signals:
    void opened();
    void checked();
    void exported(bool replacedSource);
    /// `remedy` takes the match back and exports again.
    void blamed(const QString& text, const std::function<void()>& remedy);
    /// `isSameView` tells another revision of what was shown from something else.
    void snapshotChanged(bool isSameView);
    void selectionChanged();
    void revealRequested();
    void busyChanged();
    void modifiedChanged();
    void progressed(const QString& stage, int percent);
    /// For the status bar.
    void noted(const QString& text);
    /// For a message box each.
    void reported(const QString& title, const QString& text);
    void failed(const QString& message);
    void askedToConfirm(const QString& question, const std::function<void()>& proceed);

private:
    struct State {
        Workpiece work;
        /// Equal for states that hold the same model.
        int edition = 0;
    };
    struct Turn {
        std::function<void()> action;
        bool writes = false;
    };
    class Command;

    void load(const std::function<Model()>& read, const std::function<void()>& then);
    void takeTurns();
    void startExport(const std::filesystem::path& path, const ExportChoices& choices,
                     const std::function<void()>& then);
    /// The steps of the history that are not undone.
    std::vector<Step> stepsTaken() const;
    /// Says so if an edit cannot be made now.
    bool refusesEdits();
    void performIfAgreed(const Step& step, const std::vector<MatchKey>& matches);
    void push(const Step& step, const Workpiece& result);
    void tell(const Outcome& outcome);
    void findProblems();
    void refresh();
    void show(SnapshotPtr snapshot);

    Model original_;
    std::size_t originalNodeCount_ = 0;
    State state_;
    Target firstTarget_ = Target::OrtCpu;
    int lastEdition_ = 0;
    int savedEdition_ = 0;
    bool isSourceReplaced_ = false;
    std::vector<std::string> inputSpecs_;
    std::deque<Turn> waiting_;
    /// Of the job that was started last.
    bool isWriting_ = false;
    QUndoStack history_;
    std::vector<const Fusion*> fusions_;
    Trail trail_;
    std::vector<Problem> problems_;
    SnapshotPtr snapshot_;
    Emphasis selection_;
    /// What to select once the next snapshot is there, and whether to reveal it.
    std::optional<std::pair<Emphasis, bool>> nextSelection_;
    Prover prover_;
    Proofs proofs_{prover_};
    // Last, so that their jobs end before what those use is destroyed.
    Worker edits_;
    Worker views_;
    Worker checks_;
    Worker disposals_;
};

} // namespace fuselens::ui
