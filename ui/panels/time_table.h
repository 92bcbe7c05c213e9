#pragma once

#include "core/probe/profile.h"

#include <QAbstractTableModel>
#include <QModelIndex>

namespace fuselens::ui {

/// A profile as a table that can be sorted.
class TimeTable : public QAbstractTableModel {
    Q_OBJECT

public:
    enum class Grouping { Nodes, Operators, Modules };
    enum Column { Name, Detail, Time, Share, ColumnCount };

    struct Row {
        QString name;
        /// Of a single node.
        QString op;
        double seconds = 0;
        std::vector<NodeId> nodes;
    };

    static std::vector<Row> rowsOf(const Model& model, const Profile& profile, Grouping grouping);

    void setRows(std::vector<Row> rows, double total);
    const Row& rowAt(const QModelIndex& index) const { return rows_[index.row()]; }

    int rowCount(const QModelIndex& parent) const override {
        return parent.isValid() ? 0 : static_cast<int>(rows_.size());
    }
    int columnCount(const QModelIndex& /*parent*/) const override { return ColumnCount; }
    QVariant data(const QModelIndex& index, int role) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;
    void sort(int column, Qt::SortOrder order) override;

private:
    std::vector<Row> rows_;
    double total_ = 0;
};

} // namespace fuselens::ui
