// Shows every value of a run, as a table and as colours on the graph. Buttons jump to the first NaN, the
// first overflow and the like.
#pragma once

#include "core/probe/values.h"
#include "ui/panels/run_view.h"
#include "ui/panels/table.h"

#include <QComboBox>
#include <QHBoxLayout>
#include <QLabel>

namespace fuselens::ui {

struct ValueRow {
    enum Column { Order, Name, Operator, Shape, Lowest, Highest, Mean, NaN, Infinite, Flops, Memory, Error };

    ValueId value;
    NodeId node;
    QString name;
    QString op;
    QString shape;
    /// The number in each column, or NaN if the cell has none.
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

class ValuesView : public RunView {
    Q_OBJECT

public:
    ValuesView(Document& document, GraphView& graph);

    Worker::Finish measure(const Run& run, const Progress& progress) override;
    void dismiss() override;
    /// The result of the last run. Null if there is none.
    const std::shared_ptr<const Values>& values() const { return values_; }

signals:
    void valuesChanged();

private:
    void addJump(QHBoxLayout* row, const QString& title, const Values::Record* (Values::*first)() const);
    void present(std::shared_ptr<const Values> values);
    void updateHeat();

    QComboBox* colouring_ = new QComboBox;
    QLabel* legend_ = new QLabel;
    ValueTable table_;
    QTreeView* view_;
    std::shared_ptr<const Values> values_;
};

} // namespace fuselens::ui
