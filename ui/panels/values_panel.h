#pragma once

#include "ui/panels/graph_view.h"
#include "ui/panels/value_table.h"

#include <QComboBox>
#include <QHBoxLayout>
#include <QLabel>
#include <QTreeView>

namespace fuselens::ui {

/// Shows the document's values as a table and as colours on the graph, with ways to the first that is wrong.
class ValuesPanel : public QWidget {
    Q_OBJECT

public:
    ValuesPanel(Document& document, GraphView& graph);

    /// Asks for sizes and inputs, then runs the model.
    void ask();
    bool isBusy() const { return worker_.isBusy(); }

private:
    void addJump(QHBoxLayout* row, const QString& title, const Values::Record* (Values::*first)() const);
    void follow();
    void colour();
    void measureTimes();

    Document& document_;
    GraphView& graph_;
    QComboBox* colouring_ = new QComboBox;
    QLabel* legend_ = new QLabel;
    QTreeView* view_ = new QTreeView;
    ValueTable table_;
    bool hasTimes_ = false;
    Worker worker_;
};

} // namespace fuselens::ui
