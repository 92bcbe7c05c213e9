#include "ui/panels/value_table.h"

#include "core/model/graph/draft.h"
#include "core/probe/cost.h"
#include "core/probe/profile.h"
#include "ui/canvas/text.h"

#include <algorithm>
#include <cmath>

namespace fuselens::ui {

std::vector<ValueTable::Row> ValueTable::rowsOf(const Model& model, const Values& values) {
    // The run knows the shapes that follow from the data, too.
    Draft sized(model);
    for (const Values::Record& record : values.records)
        sized.editFacts(record.value).shape.emplace(std::from_range, record.dims);
    std::vector<Row> rows;
    for (const Values::Record& record : values.records) {
        const NodeId node = model[record.value].producer;
        const Statistics& numbers = record.statistics;
        Row& row =
            rows.emplace_back(record.value, node, plain(model[record.value].name),
                              node ? plain(model[node].op) : "input", qt(shapeText(*sized[record.value].facts.shape)));
        row.numbers.fill(NAN);
        row.numbers[Order] = static_cast<double>(rows.size());
        if (numbers.finite > 0)
            std::ranges::copy(std::array{numbers.lowest, numbers.highest, numbers.mean}, &row.numbers[Lowest]);
        row.numbers[NotANumber] = static_cast<double>(numbers.notANumber);
        row.numbers[Infinite] = static_cast<double>(numbers.infinite);
        row.numbers[Memory] = static_cast<double>(Tensor{record.type, record.dims}.byteCount());
        if (const auto flops =
                node && model[node].output(0) == record.value ? flopsOf(sized, node).value() : std::nullopt)
            row.numbers[Flops] = static_cast<double>(*flops);
        if (record.closeness)
            row.numbers[Error] = record.closeness->relativeError;
    }
    return rows;
}

void ValueTable::setRows(std::vector<Row> rows) {
    beginResetModel();
    rows_ = std::move(rows);
    endResetModel();
}

QVariant ValueTable::data(const QModelIndex& index, int role) const {
    const Row& row = rows_[index.row()];
    const double number = row.numbers.at(index.column());
    if (role == Qt::TextAlignmentRole && index.column() >= Lowest)
        return static_cast<int>(Qt::AlignRight | Qt::AlignVCenter);
    if (role != Qt::DisplayRole)
        return {};
    if (index.column() >= Name && index.column() <= Shape)
        return std::array{row.name, row.op, row.shape}.at(index.column() - Name);
    if (std::isnan(number))
        return {};
    switch (index.column()) {
    case Flops:
        return qt(magnitudeText(number));
    case Memory:
        return qt(byteSize(static_cast<std::uint64_t>(number)));
    case Time:
        return qt(durationText(number));
    default:
        const bool isCount = index.column() == Order || index.column() == NotANumber || index.column() == Infinite;
        return isCount || (std::abs(number) >= 1e3 && std::abs(number) < 1e6) ? QString::number(number, 'f', 0)
                                                                              : QString::number(number, 'g', 4);
    }
}

QVariant ValueTable::headerData(int section, Qt::Orientation /*orientation*/, int role) const {
    constexpr std::array titles{"#",   "Value",    "From",  "Shape",  "Lowest", "Highest", "Mean",
                                "NaN", "Infinite", "FLOPs", "Memory", "Time",   "Error"};
    if (role == Qt::TextAlignmentRole && section >= Lowest)
        return static_cast<int>(Qt::AlignRight | Qt::AlignVCenter);
    return role == Qt::DisplayRole ? titles.at(section) : QVariant();
}

void ValueTable::sort(int column, Qt::SortOrder order) {
    const auto isLess = [column](const Row& a, const Row& b) {
        if (column == Name || column == Operator)
            return column == Name ? a.name < b.name : a.op < b.op;
        const auto keyOf = [column](const Row& row) {
            return std::fmax(row.numbers.at(column == Shape ? static_cast<int>(Memory) : column), -HUGE_VAL);
        };
        return keyOf(a) < keyOf(b);
    };
    beginResetModel();
    std::ranges::stable_sort(
        rows_, [&](const Row& a, const Row& b) { return order == Qt::AscendingOrder ? isLess(a, b) : isLess(b, a); });
    endResetModel();
}

} // namespace fuselens::ui
