// Groups the equal changes between two models, and presents the groups as a tree of two levels.
#pragma once

#include "core/compare/diff/difference.h"

#include <QAbstractItemModel>

namespace fuselens::ui {

struct ChangeGroup {
    QString title;
    /// The changes, in the order of the graph. They belong to the Difference.
    std::vector<const Difference::Entry*> entries;
};

/// Changes of the interface come first, and then the largest groups. Changed nodes that are like no other, such as
/// those with new weights, are grouped by their operator in the `second` model.
std::vector<ChangeGroup> groupChanges(const Difference& difference, const Model& second);

/// Each group is a row. If it has several changes, those are its children.
class ChangeTree : public QAbstractItemModel {
public:
    /// The groups must outlive the tree.
    ChangeTree(const std::vector<ChangeGroup>& groups, QObject* owner) : QAbstractItemModel(owner), groups_(groups) {}

    /// The change in this row. A group stands for its first.
    const Difference::Entry& entryAt(const QModelIndex& row) const;
    /// The row of the change after this one if `direction` is 1, or before it if that is -1. The ends are joined.
    QModelIndex neighbour(const QModelIndex& row, int direction) const;
    /// The row of the first change that passes the test, or an invalid one.
    QModelIndex find(const std::function<bool(const Difference::Entry&)>& test) const;

    QModelIndex index(int row, int column, const QModelIndex& parent) const override;
    QModelIndex parent(const QModelIndex& child) const override;
    int rowCount(const QModelIndex& parent) const override;
    int columnCount(const QModelIndex& /*parent*/) const override { return 2; }
    QVariant data(const QModelIndex& index, int role) const override;

private:
    /// The number of a row's group, and of its change within that group.
    static std::pair<int, int> placeOf(const QModelIndex& row);
    QModelIndex rowOf(int group, int entry) const;
    int sizeOf(int group) const { return static_cast<int>(groups_.at(group).entries.size()); }

    const std::vector<ChangeGroup>& groups_;
};

} // namespace fuselens::ui
