#include "ui/panels/time_table.h"

#include "core/picture/outline/modules.h"
#include "ui/canvas/text.h"

#include <QRegularExpression>
#include <QStringView>

namespace fuselens::ui {

std::vector<TimeRow> TimeTable::rowsOf(const Model& model, const Profile& profile, Grouping grouping) {
    const Modules modules(model, grouping == Grouping::Modules ? Order(model).nodesOf(Model::mainGraph)
                                                               : std::vector<NodeId>());
    std::vector<TimeRow> rows;
    std::map<std::string, TimeRow> groups;
    for (const auto& [node, seconds] : profile.nodes) {
        const auto addTo = [&](const std::string& name) {
            groups[name].seconds += seconds;
            groups[name].nodes.push_back(node);
        };
        if (grouping == Grouping::Nodes)
            rows.push_back({qt(model.label(node)), plain(model[node].op), seconds, 0, {node}});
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
    for (const double total = std::max(profile.total(), 1e-12); TimeRow& row : rows)
        row.share = row.seconds / total;
    return rows;
}

QString TimeTable::text(const TimeRow& row, int column) const {
    switch (column) {
    case Name:
        return row.name;
    case Detail:
        return row.op.isEmpty() ? qt(counted(row.nodes.size(), "node")) : row.op;
    case Time:
        return qt(durationText(row.seconds));
    default:
        return QString("%1%").arg(100 * row.share, 0, 'f', 1);
    }
}

bool TimeTable::isLess(const TimeRow& a, const TimeRow& b, int column) const {
    if (column == Detail)
        return std::pair(QStringView(a.op), a.nodes.size()) < std::pair(QStringView(b.op), b.nodes.size());
    return column == Name ? a.name < b.name : a.seconds < b.seconds;
}

} // namespace fuselens::ui
