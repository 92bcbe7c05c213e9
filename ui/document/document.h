#pragma once

#include "core/io/check.h"
#include "core/io/write.h"
#include "core/recipe/recipe.h"
#include "ui/document/proofs.h"
#include "ui/document/trail.h"

#include <QUndoStack>

namespace fuselens::ui {

/// The open model, its history and what is selected in it. Every method returns at once: the work runs in the
/// background, and signals tell of its outcome.
class Document : public QObject {
    Q_OBJECT

public:
    Document();

    /// If the file cannot be read, what was open stays. Otherwise `then` is called.
    void open(const std::filesystem::path& path, const std::function<void()>& then = {});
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
    void cancel() { edits_.cancel(); }

    void perform(const Step& step);
    /// Both ask first if other matches would be lost.
    void apply(const std::vector<MatchKey>& matches);
    void applyAllOf(const Fusion* fusion);
    /// The selected matches that can be applied.
    std::vector<MatchKey> applicableSelection() const;
    /// `recipe` is called in the background, and `then` if all steps succeed.
    void replay(const std::function<Recipe()>& recipe, const std::function<void()>& then = {});
    /// The steps that are not undone. Of those that change the model, only the ones that are newer than an edition.
    Recipe recipe(int sinceEdition = 0) const;
    QUndoStack& history() { return history_; }
    /// Whether the model differs from what was last opened or exported.
    bool isModified() const { return state_.edition != savedEdition_; }
    /// Equal while the model stays the same, and larger for each new one.
    int edition() const { return state_.edition; }
    /// `then` is called if the export succeeds.
    void exportTo(const std::filesystem::path& path, Weights weights, const std::function<void()>& then = {});
    /// Runs other work that the user waits for, with progress and Cancel.
    void run(Worker::Job job) { edits_.start(std::move(job)); }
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
    class Command;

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
