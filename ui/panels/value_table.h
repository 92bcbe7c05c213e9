#pragma once

#include "core/probe/values.h"

#include <QAbstractTableModel>

namespace fuselens::ui {

/// The values of a run as a table that can be sorted.
class ValueTable : public QAbstractTableModel {
    Q_OBJECT

public:
    enum Column {
        Order,
        Name,
        Operator,
        Shape,
        Lowest,
        Highest,
        Mean,
        NotANumber,
        Infinite,
        Flops,
        Memory,
        Time,
        Error,
        ColumnCount
    };

    struct Row {
        ValueId value;
        NodeId node;
        QString name;
        QString op;
        QString shape;
        /// By column. NaN where there is none.
        std::array<double, ColumnCount> numbers{};
    };

    static std::vector<Row> rowsOf(const Model& model, const Values& values);

    const std::vector<Row>& rows() const { return rows_; }
    void setRows(std::vector<Row> rows);

    int rowCount(const QModelIndex& parent) const override {
        return parent.isValid() ? 0 : static_cast<int>(rows_.size());
    }
    int columnCount(const QModelIndex& /*parent*/) const override { return ColumnCount; }
    QVariant data(const QModelIndex& index, int role) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;
    void sort(int column, Qt::SortOrder order) override;

private:
    std::vector<Row> rows_;
};

} // namespace fuselens::ui
