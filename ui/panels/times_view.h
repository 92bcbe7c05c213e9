// Shows the latency before and after, and a table of the time of each node, operator or module.
#pragma once

#include "core/probe/profile.h"
#include "ui/dialogs/panes.h"
#include "ui/panels/run_view.h"
#include "ui/panels/table.h"

#include <QComboBox>

namespace fuselens::ui {

struct TimeRow {
    QString name;
    /// Empty for a group of nodes.
    QString op;
    double seconds = 0;
    /// The row's share of the model's time, from 0 to 1.
    double share = 0;
    std::vector<NodeId> nodes;
};

class TimeTable : public Table<TimeRow> {
public:
    enum class Grouping { Nodes, Operators, Modules };
    enum Column { Name, Detail, Time, Share };

    TimeTable() : Table({"Name", "What", "Time", "Share"}, Time) {}

    static std::vector<TimeRow> rowsOf(const Model& model, const Profile& profile, Grouping grouping);

protected:
    QString text(const TimeRow& row, int column) const override;
    bool isLess(const TimeRow& a, const TimeRow& b, int column) const override;
};

class TimesView : public RunView {
    Q_OBJECT

public:
    TimesView(Document& document, GraphView& graph);

    Worker::Finish measure(const Run& run, const Progress& progress) override;
    void dismiss() override;

private:
    void regroup();

    QLabel* summary_ = wrappingLabel("latency", Qt::PlainText);
    QComboBox* grouping_ = new QComboBox;
    std::shared_ptr<const Profile> profile_;
    TimeTable table_;
};

} // namespace fuselens::ui
