// Runs the model and shows every value, as a table and as colours on the graph. Buttons jump to the first NaN, the
// first overflow and the like.
#pragma once

#include "core/probe/values.h"
#include "ui/panels/panel.h"
#include "ui/panels/table.h"

#include <QComboBox>
#include <QHBoxLayout>
#include <QLabel>

namespace fuselens::ui {

struct ValueRow {
    enum Column { Order, Name, Operator, Shape, Lowest, Highest, Mean, NaN, Infinite, Flops, Memory, Time, Error };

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

class ValuesPanel : public Panel {
    Q_OBJECT

public:
    ValuesPanel(Document& document, GraphView& graph);

    /// Asks for sizes and inputs, then runs the model.
    void ask();
    /// The result of the last run. Null while the panel is closed.
    const std::shared_ptr<const Values>& values() const { return values_; }

signals:
    void valuesChanged();

protected:
    void dismiss() override;

private:
    void addJump(QHBoxLayout* row, const QString& title, const Values::Record* (Values::*first)() const);
    void present(std::shared_ptr<const Values> values);
    void updateHeat();
    void measureTimes();

    QComboBox* colouring_ = new QComboBox;
    QLabel* legend_ = new QLabel;
    ValueTable table_;
    QTreeView* view_;
    std::shared_ptr<const Values> values_;
    bool hasTimes_ = false;
};

} // namespace fuselens::ui
