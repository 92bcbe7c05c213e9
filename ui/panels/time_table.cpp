#include "ui/panels/time_table.h"

#include "core/picture/outline/modules.h"
#include "ui/canvas/text.h"

#include <QModelIndex>
#include <QRegularExpression>
#include <QStringView>

namespace fuselens::ui {

std::vector<TimeTable::Row> TimeTable::rowsOf(const Model& model, const Profile& profile, Grouping grouping) {
    const Modules modules(model, grouping == Grouping::Modules ? Order(model).nodesOf(Model::mainGraph)
                                                               : std::vector<NodeId>());
    std::vector<Row> rows;
    std::map<std::string, Row> groups;
    for (const auto& [node, seconds] : profile.nodes) {
        const auto addTo = [&](const std::string& name) {
            groups[name].seconds += seconds;
            groups[name].nodes.push_back(node);
        };
        if (grouping == Grouping::Nodes)
            rows.push_back({qt(model.label(node)), plain(model[node].op), seconds, {node}});
        else if (grouping == Grouping::Operators)
            addTo(model[node].op);
        for (int module = modules.of(node); module != 0; module = modules.all()[module].parent)
            if (modules.all()[module].repeats == 0)
                addTo(modules.all()[module].path);
    }
    // "/layers.*/layers.3" is "/layers.3" to the user.
    static const QRegularExpression family(R"(/[^/]*\*(?=/))");
    for (auto& [name, row] : groups) {
        row.name = plain(name).remove(family);
        rows.push_back(std::move(row));
    }
    return rows;
}

void TimeTable::setRows(std::vector<Row> rows, double total) {
    beginResetModel();
    rows_ = std::move(rows);
    total_ = total;
    endResetModel();
}

QVariant TimeTable::data(const QModelIndex& index, int role) const {
    const Row& row = rowAt(index);
    if (role == Qt::TextAlignmentRole && index.column() >= Time)
        return static_cast<int>(Qt::AlignRight | Qt::AlignVCenter);
    if (role != Qt::DisplayRole)
        return {};
    switch (index.column()) {
    case Name:
        return row.name;
    case Detail:
        return row.op.isEmpty() ? qt(counted(row.nodes.size(), "node")) : row.op;
    case Time:
        return qt(durationText(row.seconds));
    default:
        return QString("%1%").arg(100 * row.seconds / std::max(total_, 1e-12), 0, 'f', 1);
    }
}

QVariant TimeTable::headerData(int section, Qt::Orientation /*orientation*/, int role) const {
    return role == Qt::DisplayRole ? std::array{"Name", "What", "Time", "Share"}.at(section) : QVariant();
}

void TimeTable::sort(int column, Qt::SortOrder order) {
    const auto isLess = [column](const Row& a, const Row& b) {
        if (column == Detail)
            return std::pair(QStringView(a.op), a.nodes.size()) < std::pair(QStringView(b.op), b.nodes.size());
        return column == Name ? a.name < b.name : a.seconds < b.seconds;
    };
    beginResetModel();
    std::ranges::stable_sort(
        rows_, [&](const Row& a, const Row& b) { return order == Qt::AscendingOrder ? isLess(a, b) : isLess(b, a); });
    endResetModel();
}

} // namespace fuselens::ui
