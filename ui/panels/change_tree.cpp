#include "ui/panels/change_tree.h"

#include "ui/canvas/text.h"

#include <algorithm>

namespace fuselens::ui {

std::vector<ChangeGroup> groupChanges(const Difference& difference, const Model& second) {
    using Kind = Difference::Entry::Kind;
    std::map<std::string_view, int> counts;
    for (const Difference::Entry& entry : difference.entries)
        ++counts[entry.text];
    std::vector<ChangeGroup> groups;
    std::map<std::pair<Kind, std::string>, std::size_t> numbers;
    for (const Difference::Entry& entry : difference.entries) {
        const bool isByOperator = entry.kind == Kind::Changed && counts[entry.text] == 1;
        const std::string title = isByOperator ? printable(second[entry.second.front()].op) : entry.text;
        const auto [number, isNew] = numbers.try_emplace({entry.kind, title}, groups.size());
        if (isNew)
            groups.emplace_back();
        ChangeGroup& group = groups[number->second];
        // A change of the interface, such as "14 → 17", says little without its place.
        const std::string alone = entry.kind == Kind::Interface ? entry.place + ": " + entry.text : entry.text;
        group.title = qt(isNew ? alone : title);
        group.entries.push_back(&entry);
    }
    std::ranges::stable_sort(groups, std::greater(), [](const ChangeGroup& group) {
        return std::pair(group.entries.front()->kind == Kind::Interface, group.entries.size());
    });
    return groups;
}

// The internal id of a group's row is 0, and that of a child is one more than the number of its group.
QModelIndex ChangeTree::index(int row, int column, const QModelIndex& parent) const {
    return hasIndex(row, column, parent) ? createIndex(row, column, parent.isValid() ? parent.row() + 1UL : 0UL)
                                         : QModelIndex();
}

QModelIndex ChangeTree::parent(const QModelIndex& child) const {
    return child.internalId() == 0 ? QModelIndex() : index(placeOf(child).first, 0, {});
}

std::pair<int, int> ChangeTree::placeOf(const QModelIndex& row) {
    return row.internalId() == 0 ? std::pair(row.row(), 0)
                                 : std::pair(static_cast<int>(row.internalId()) - 1, row.row());
}

QModelIndex ChangeTree::rowOf(int group, int entry) const {
    return sizeOf(group) == 1 ? index(group, 0, {}) : index(entry, 0, index(group, 0, {}));
}

int ChangeTree::rowCount(const QModelIndex& parent) const {
    if (!parent.isValid())
        return static_cast<int>(groups_.size());
    return parent.internalId() == 0 && parent.column() == 0 && sizeOf(parent.row()) > 1 ? sizeOf(parent.row()) : 0;
}

QVariant ChangeTree::data(const QModelIndex& index, int role) const {
    if (role != Qt::DisplayRole && role != Qt::ToolTipRole)
        return {};
    const Difference::Entry& entry = entryAt(index);
    QStringList cells{qt(entry.place), ""};
    if (index.internalId() == 0)
        cells = {groups_.at(index.row()).title, qt(formatted("{} {}", sizeOf(index.row()), nameOf(entry.kind)))};
    return role == Qt::DisplayRole ? cells.at(index.column()) : tooltip(cells.front());
}

const Difference::Entry& ChangeTree::entryAt(const QModelIndex& row) const {
    const auto [group, entry] = placeOf(row);
    return *groups_.at(group).entries.at(entry);
}

QModelIndex ChangeTree::neighbour(const QModelIndex& row, int direction) const {
    if (!row.isValid())
        return index(0, 0, {});
    const auto [group, entry] = placeOf(row);
    if (const int next = entry + direction; next >= 0 && next < sizeOf(group))
        return rowOf(group, next);
    const int other = (group + direction + rowCount({})) % rowCount({});
    return rowOf(other, direction > 0 ? 0 : sizeOf(other) - 1);
}

QModelIndex ChangeTree::find(const std::function<bool(const Difference::Entry&)>& test) const {
    for (int group = 0; group < rowCount({}); ++group)
        for (int entry = 0; entry < sizeOf(group); ++entry)
            if (test(*groups_[group].entries[entry]))
                return rowOf(group, entry);
    return {};
}

} // namespace fuselens::ui
