// The table of a run: the shape, the range and the cost of each value.
#pragma once

#include "core/probe/values.h"
#include "ui/panels/table.h"

namespace fuselens::ui {

struct ValueRow {
    enum Column { Order, Name, Operator, Shape, Lowest, Highest, Mean, NaN, Infinite, Flops, Memory, Time, Error };

    ValueId value;
    NodeId node;
    QString name;
    QString op;
    QString shape;
    /// By column. NaN where there is none.
    std::array<double, Error + 1> numbers{};
};

class ValueTable : public Table<ValueRow> {
public:
    using enum ValueRow::Column;

    ValueTable();

    static std::vector<ValueRow> rowsOf(const Model& model, const Values& values);

protected:
    QString text(const ValueRow& row, int column) const override;
    bool isLess(const ValueRow& a, const ValueRow& b, int column) const override;
};

} // namespace fuselens::ui
