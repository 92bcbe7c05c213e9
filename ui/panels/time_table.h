// The table of a profile: the time of each node, operator or module.
#pragma once

#include "core/probe/profile.h"
#include "ui/panels/table.h"

namespace fuselens::ui {

struct TimeRow {
    QString name;
    /// Empty for a group of nodes.
    QString op;
    double seconds = 0;
    /// Of the time of all nodes, from 0 to 1.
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

} // namespace fuselens::ui
