#include "ui/panels/values_view.h"

#include "core/compare/compare_models.h"
#include "core/model/graph/draft.h"
#include "core/probe/cost.h"
#include "ui/canvas/text.h"

#include <QPushButton>

#include <algorithm>
#include <cmath>
#include <utility>

namespace fuselens::ui {
namespace {

/// The order is that of the entries in the combo box.
enum class Colouring { Range, Flops, Memory, Error };

/// Maps `lowest` to 0 and `highest` to 1 on a logarithmic scale.
std::function<double(double)> logScale(double lowest, double highest) {
    return [=](double number) { return std::log(std::max(number, lowest) / lowest) / std::log(highest / lowest); };
}

/// The heat map for a colouring, and the labels at the two ends of its legend.
std::tuple<Heat, QString, QString> heatAndLegend(const std::vector<ValueRow>& rows, Colouring colouring) {
    const auto numbers = [&](const auto& numberOf) {
        std::vector<std::pair<NodeId, double>> nodes;
        for (const ValueRow& row : rows)
            if (const double number = numberOf(row.numbers); row.node && !std::isnan(number))
                nodes.emplace_back(row.node, number);
        return nodes;
    };
    const auto column = [&](ValueRow::Column which) {
        return numbers([which](const auto& all) { return all.at(which); });
    };
    const auto figure = [](double number) {
        if (number >= 10 && number < 1e6)
            return QString::number(std::lround(number));
        return std::isinf(number) ? QString("not finite") : QString::number(number, 'g', 2);
    };
    switch (colouring) {
    case Colouring::Range:
        return {Heat{numbers([](const auto& all) {
                         return all[ValueTable::NaN] + all[ValueTable::Infinite] > 0
                                    ? HUGE_VAL
                                    : std::fmax(-all[ValueTable::Lowest], all[ValueTable::Highest]);
                     }),
                     Heat::Combine::Largest, figure, logScale(1, 65504)},
                "up to 1", "beyond float16"};
    case Colouring::Flops:
        return {Heat{column(ValueTable::Flops), Heat::Combine::Sum,
                     [](double flops) { return flops > 0 ? qt(magnitudeText(flops)) : ""; }},
                "0", "the most"};
    case Colouring::Memory:
        return {Heat{column(ValueTable::Memory), Heat::Combine::Sum,
                     [](double bytes) { return qt(byteSize(static_cast<std::uint64_t>(bytes))); }},
                "0", "the most"};
    default:
        return {Heat{column(ValueTable::Error), Heat::Combine::Largest, figure, logScale(1e-6, 1)}, "1e-6",
                "a relative error of 1"};
    }
}

} // namespace

ValueTable::ValueTable()
    : Table({"#", "Value", "From", "Shape", "Lowest", "Highest", "Mean", "NaN", "Infinite", "FLOPs", "Memory", "Error"},
            Lowest) {}

std::vector<ValueRow> ValueTable::rowsOf(const Model& model, const Values& values) {
    // FLOPs are counted with the shapes of the run, which include the data-dependent ones.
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

ValuesView::ValuesView(Document& document, GraphView& graph)
    : RunView(document, graph), view_(table_.newView("Values", ValueTable::Name, [&document](const ValueRow& row) {
          document.navigation().goTo({.value = row.value});
      })) {
    colouring_->setAccessibleName("Colour by");
    colouring_->addItems({"Range", "FLOPs", "Memory", "Error"});
    legend_->setObjectName("legend");
    legend_->setTextFormat(Qt::RichText);
    legend_->setMinimumWidth(1);
    view_->sortByColumn(ValueTable::Order, Qt::AscendingOrder);
    view_->header()->setDefaultSectionSize(fontMetrics().horizontalAdvance("-1.234e+05 "));
    view_->header()->resizeSection(ValueTable::Order, fontMetrics().horizontalAdvance("123456"));
    view_->header()->resizeSection(ValueTable::Shape, fontMetrics().horizontalAdvance("1×12×128×128 "));

    auto* top = new QHBoxLayout;
    top->setContentsMargins(8, 4, 8, 0);
    top->addWidget(colouring_);
    top->addWidget(legend_, 1);
    addJump(top, "First not finite", &Values::firstNotFinite);
    addJump(top, "First NaN", &Values::firstNaN);
    addJump(top, "First overflow", &Values::firstOverflow);
    addJump(top, "Where they part", &Values::firstParting);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins({});
    column->addLayout(top);
    column->addWidget(view_, 1);

    connect(colouring_, &QComboBox::currentIndexChanged, this, &ValuesView::updateHeat);
}

void ValuesView::addJump(QHBoxLayout* row, const QString& title, const Values::Record* (Values::*first)() const) {
    auto* button = new QPushButton(title);
    row->addWidget(button);
    connect(this, &ValuesView::valuesChanged, button,
            [=, this] { button->setEnabled(values_ && (*values_.*first)()); });
    connect(button, &QPushButton::clicked, this, [=, this] {
        const ValueId value = (*values_.*first)()->value;
        const NodeId node = document_.model()[value].producer;
        document_.navigation().goTo(node ? SelectedItems{.node = node} : SelectedItems{.value = value});
    });
}

Worker::Finish ValuesView::measure(const Run& run, const Progress& progress) {
    const Model& model = run.session.model();
    const Model& original = run.session.original();
    // The effect of an edit is only visible against the model as it was opened.
    const Model& other =
        run.isAgainstEarlierRevision() && interfaceOf(original) == interfaceOf(model) ? original : run.reference;
    const bool compares = !run.isAgainstEarlierRevision() || !model.changesSince(other).empty();
    return [=, this,
            values = std::make_shared<Values>(
                Values::of(model, compares ? &other : nullptr, run.optionsWith(progress).run))] {
        colouring_->setCurrentIndex(static_cast<int>(compares ? Colouring::Error : Colouring::Range));
        present(values);
    };
}

void ValuesView::dismiss() {
    Panel::dismiss();
    table_.setRows({});
    if (std::exchange(values_, nullptr))
        emit valuesChanged();
}

void ValuesView::present(std::shared_ptr<const Values> values) {
    values_ = std::move(values);
    emit valuesChanged();
    table_.setRows({});
    view_->setColumnHidden(ValueTable::Error, !values_->isCompared);
    for (const int column : {ValueTable::NaN, ValueTable::Infinite})
        view_->setColumnHidden(column, !values_->firstNotFinite());
    worker_.start([this, model = document_.session().model(), values = values_](const Progress& /*progress*/) {
        std::unordered_map<ValueId, Integers> shapes;
        for (const Values::Record& record : values->records)
            shapes[record.value] = record.dims;
        return [this, shapes, rows = ValueTable::rowsOf(model, *values)] {
            document_.navigation().showShapes(shapes);
            table_.setRows(rows);
            updateHeat();
        };
    });
}

void ValuesView::updateHeat() {
    if (!values_)
        return;
    const auto colouring = static_cast<Colouring>(colouring_->currentIndex());
    const auto [heat, least, most] = heatAndLegend(table_.rows(), colouring);
    QString swatches;
    for (int step = 0; step <= 6; ++step)
        swatches += QString("<span style='color:%1'>■</span>").arg(Heat::colourAt(step / 6.0).name());
    legend_->setText(colouring == Colouring::Error && !values_->isCompared
                         ? "Run again, and name a model to compare with"
                         : least + " " + swatches + " " + most);
    setHeat(heat);
}

} // namespace fuselens::ui
