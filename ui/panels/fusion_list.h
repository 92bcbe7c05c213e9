// The list of fusions beside the graph: a Qt item model over the snapshot's FindingTree, and its view.
#pragma once

#include "ui/document/document.h"

#include <QAbstractItemModel>
#include <QTreeView>

namespace fuselens::ui {

class FusionModel : public QAbstractItemModel {
    Q_OBJECT

public:
    enum Column { Name, Count, Time, Action, ColumnCount };

    explicit FusionModel(Document& document) : document_(document) {}

    /// Switches to the document's current snapshot.
    void refresh();
    /// Puts the fusions that save most time first, and those that cost time last. Selected and open rows stay so.
    void sortByTime();
    /// Whether each fusion that `sortByTime` moves has its time.
    bool hasAllTimes() const;
    FindingTree::Row rowAt(const QModelIndex& index) const;
    QModelIndex indexOf(MatchKey key) const { return indexOfRow(snapshot_->tree.rowOf(*snapshot_->survey.find(key))); }
    /// The internal id of an index is the id of its parent branch.
    QModelIndex indexOfRow(const FindingTree::Row& row) const;
    /// Null until the first `refresh`.
    const SnapshotPtr& snapshot() const { return snapshot_; }
    /// Whether the row shows Apply or Allow.
    bool offersAction(const QModelIndex& index) const;

    QModelIndex index(int row, int column, const QModelIndex& parent) const override;
    QModelIndex parent(const QModelIndex& child) const override;
    int rowCount(const QModelIndex& parent) const override;
    int columnCount(const QModelIndex& /*parent*/) const override { return ColumnCount; }
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;
    Qt::ItemFlags flags(const QModelIndex& index) const override;
    QVariant data(const QModelIndex& index, int role) const override;
    bool setData(const QModelIndex& index, const QVariant& value, int role) override;

private:
    QVariant fusionData(const FindingTree::Row& row, int role) const;
    QVariant countData(const FindingTree::Row& row, int role) const;
    QVariant timeData(const FindingTree::Row& row, int role) const;
    QVariant nameData(const FindingTree::Row& row, int role) const;
    QVariant checkData(const FindingTree::Row& row, int role) const;
    /// The time of a site, or the sum under a fusion or under tidying. Empty until all of it is known.
    std::optional<MatchTime> timeOf(const FindingTree::Row& row) const;
    /// Arranges `topRows_` in the navigation's order of fusions.
    void arrange();

    Document& document_;
    SnapshotPtr snapshot_;
    /// The ids of the root's branches, in the order in which they are shown.
    std::vector<int> topRows_;
};

/// The view keeps its selection and the document's in sync.
class FusionList : public QTreeView {
    Q_OBJECT

public:
    explicit FusionList(Document& document);

protected:
    void drawRow(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override;
    void leaveEvent(QEvent* event) override;

private:
    void refresh();
    /// Rows move only once all times are known, and never under the pointer or while a match is selected.
    void sortIfUndisturbed();
    void chooseSelectedRows();
    void selectChosenRows();
    void runAction(const QModelIndex& index);
    /// The index of each branch, under a key that stays the same across edits.
    std::map<std::string, QModelIndex> branches() const;

    Document& document_;
    FusionModel model_;
    bool isSynchronising_ = false;
};

} // namespace fuselens::ui
