// Decides what the window shows: which graph, folded how, in how much detail. It keeps the history for Back and
// Forward, and never changes the model.
#pragma once

#include "ui/document/selection.h"

namespace fuselens::ui {

class Navigation : public QObject {
    Q_OBJECT

public:
    explicit Navigation(Selection& selection) : selection_(selection) {}

    /// The viewpoint that was last asked for. The snapshot may still show an earlier one.
    const Viewpoint& viewpoint() const { return entries_[current_].viewpoint; }
    /// Shows another graph or focus, from which Back returns.
    void visit(const Viewpoint& viewpoint, const SelectedItems& selection = {});
    /// Shows the same place in another way, with no entry in the history.
    void adjust(const Viewpoint& viewpoint);
    void fold(const Folding& folding);
    /// The details apply to every viewpoint and every model.
    const Details& details() const { return details_; }
    void setDetails(const Details& details);
    /// Labels the wires with the shapes of a run of the current model (see `Profile::shapesIn`), and with element types
    /// where those change. They go when the model changes, or when `shapes` is empty.
    void showShapes(std::unordered_map<ValueId, Integers> shapes);
    /// `direction` is -1 for back and 1 for forward.
    bool canGo(int direction) const { return current_ + direction >= 0 && current_ + direction < std::ssize(entries_); }
    void go(int direction);
    /// Selects the items and brings them into view, in whichever graph or fold they are.
    void goTo(const SelectedItems& selection);
    /// Goes to the next finding of the list, or with -1 to the one before.
    void goToNext(int direction);
    /// The findings in the order of the list, as stepping visits them. Alternatives count only while one is selected.
    std::vector<const Finding*> findingsInOrder() const;
    /// The names of the fusions that the list shows first, in its order. The others follow as in the survey.
    const std::vector<std::string>& fusionOrder() const { return fusionOrder_; }
    void setFusionOrder(std::vector<std::string> names) { fusionOrder_ = std::move(names); }
    /// Selects the items once the next snapshot is shown, and scrolls to them if `reveals` is set.
    void selectLater(const SelectedItems& selection, bool reveals = true) { nextSelection_ = {selection, reveals}; }

signals:
    /// The viewpoint needs a new snapshot.
    void changed();
    void revealRequested();

private:
    friend class Document;

    struct Entry {
        Viewpoint viewpoint;
        /// What was selected when the user left this viewpoint.
        SelectedItems selection;
    };

    /// Starts a new history, for a model that has just been opened.
    void restart(const Viewpoint& viewpoint);
    /// Gives the current viewpoint what all viewpoints share: the details and the shapes of a run.
    void updateViewpoint();
    /// Returns to the viewpoint that is shown, since the snapshot of the new one was cancelled.
    void revertToShown();

    Selection& selection_;
    std::vector<Entry> entries_{1};
    int current_ = 0;
    Details details_;
    std::vector<std::string> fusionOrder_;
    std::shared_ptr<const std::unordered_map<ValueId, Integers>> runShapes_;
    std::optional<std::pair<SelectedItems, bool>> nextSelection_;
    /// The chips that `goTo` last had to open. They close again when it has to open others.
    std::vector<ValueId> autoOpenedChips_;
};

} // namespace fuselens::ui
