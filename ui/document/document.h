#pragma once

#include "core/recipe/recipe.h"
#include "ui/canvas/painter.h"
#include "ui/document/proofs.h"

#include <QUndoStack>

namespace fuselens::ui {

/// The open model, its history and what is selected in it. Every method returns at once: the work runs in the
/// background, and signals tell of its outcome.
class Document : public QObject {
    Q_OBJECT

public:
    Document();

    /// If the file cannot be read, what was open stays.
    void open(const std::filesystem::path& path);
    /// Null until a model is open. The methods below need one.
    const SnapshotPtr& snapshot() const { return snapshot_; }
    const Model& model() const { return snapshot_->work.model; }
    const Model& original() const { return original_; }
    std::size_t originalNodeCount() const { return originalNodeCount_; }
    const Proofs& proofs() const { return proofs_; }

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
    void replay(const std::filesystem::path& recipeFile);
    /// The steps that are not undone.
    Recipe recipe() const;
    QUndoStack& history() { return history_; }
    /// Whether the model differs from what was last opened or exported.
    bool isModified() const { return state_.edition != savedEdition_; }
    /// `then` is called if the export succeeds.
    void exportTo(const std::filesystem::path& path, const std::function<void()>& then = {});
    /// Runs other work that the user waits for, with progress and Cancel.
    void run(Worker::Job job) { edits_.start(std::move(job)); }

    /// Those that are switched on, in the catalogue's order.
    const std::vector<const Fusion*>& fusions() const { return fusions_; }
    void setEnabled(const Fusion* fusion, bool isEnabled);
    void showGraph(GraphId graph);

    const Emphasis& selection() const { return selection_; }
    void select(Emphasis selection);
    /// Selects, and brings that into view, in whichever graph it is.
    void goTo(const Emphasis& selection);

signals:
    void opened();
    /// `isSameGraph` tells another revision of what was shown from something else.
    void snapshotChanged(bool isSameGraph);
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
    GraphId graph_ = Model::mainGraph;
    SnapshotPtr snapshot_;
    Emphasis selection_;
    /// What to select once the next snapshot is there, and whether to reveal it.
    std::optional<std::pair<Emphasis, bool>> nextSelection_;
    Prover prover_;
    Proofs proofs_{prover_};
    // Last, so that their jobs end before what those use is destroyed.
    Worker edits_;
    Worker views_;
};

} // namespace fuselens::ui
