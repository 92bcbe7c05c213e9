#include "ui/panels/value_table.h"

#include "core/model/graph/draft.h"
#include "core/probe/cost.h"
#include "core/probe/profile.h"
#include "ui/canvas/text.h"

#include <algorithm>
#include <cmath>

namespace fuselens::ui {

ValueTable::ValueTable()
    : Table({"#", "Value", "From", "Shape", "Lowest", "Highest", "Mean", "NaN", "Infinite", "FLOPs", "Memory", "Time",
             "Error"},
            Lowest) {}

std::vector<ValueRow> ValueTable::rowsOf(const Model& model, const Values& values) {
    // The run knows the shapes that follow from the data, too.
    Draft sized(model);
    for (const Values::Record& record : values.records)
        sized.editFacts(record.value).shape.emplace(std::from_range, record.dims);
    std::vector<ValueRow> rows;
    for (const Values::Record& record : values.records) {
        const NodeId node = model[record.value].producer;
        const Statistics& numbers = record.statistics;
        ValueRow& row =
            rows.emplace_back(record.value, node, plain(model[record.value].name),
                              node ? plain(model[node].op) : "input", qt(shapeText(*sized[record.value].facts.shape)));
        row.numbers.fill(NAN);
        row.numbers[Order] = static_cast<double>(rows.size());
        if (numbers.finite > 0)
            std::ranges::copy(std::array{numbers.lowest, numbers.highest, numbers.mean}, &row.numbers[Lowest]);
        row.numbers[NaN] = static_cast<double>(numbers.notANumber);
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

QString ValueTable::text(const ValueRow& row, int column) const {
    if (column >= Name && column <= Shape)
        return std::array{row.name, row.op, row.shape}.at(column - Name);
    const double number = row.numbers.at(column);
    if (std::isnan(number))
        return {};
    switch (column) {
    case Flops:
        return qt(magnitudeText(number));
    case Memory:
        return qt(byteSize(static_cast<std::uint64_t>(number)));
    case Time:
        return qt(durationText(number));
    default:
        const bool isCount = column == Order || column == NaN || column == Infinite;
        return isCount || (std::abs(number) >= 1e3 && std::abs(number) < 1e6) ? QString::number(number, 'f', 0)
                                                                              : QString::number(number, 'g', 4);
    }
}

bool ValueTable::isLess(const ValueRow& a, const ValueRow& b, int column) const {
    if (column == Name || column == Operator)
        return column == Name ? a.name < b.name : a.op < b.op;
    const int key = column == Shape ? static_cast<int>(Memory) : column;
    return std::fmax(a.numbers.at(key), -HUGE_VAL) < std::fmax(b.numbers.at(key), -HUGE_VAL);
}

} // namespace fuselens::ui
