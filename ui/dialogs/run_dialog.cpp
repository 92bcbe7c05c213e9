#include "ui/dialogs/run_dialog.h"

#include "core/files/read.h"
#include "core/model/transaction/assumptions.h"
#include "core/shrink/options.h"
#include "ui/canvas/text.h"
#include "ui/dialogs/dialogs.h"

#include <QComboBox>
#include <QDialogButtonBox>
#include <QDragEnterEvent>
#include <QFormLayout>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>
#include <QScrollArea>
#include <QSpinBox>
#include <QVBoxLayout>

#include <algorithm>
#include <cmath>

namespace fuselens::ui {

SizesForm::SizesForm(const Model& model, const Sizes& chosen) {
    auto* form = new QFormLayout(this);
    form->setContentsMargins({});
    for (const std::string& name : openDimensions(model)) {
        auto* box = boxes_[name] = new QSpinBox;
        box->setAccessibleName(plain(name));
        box->setRange(-1, INT_MAX);
        box->setSpecialValueText("automatic");
        form->addRow(formLabel(plain(name)), box);
        connect(box, &QSpinBox::valueChanged, this, &SizesForm::changed);
    }
    setSizes(chosen);

    const std::array cases{Sizes(), decoderSizes(model, 1, 128), decoderSizes(model, 1, 1024),
                           decoderSizes(model, 128, 0)};
    if (cases.back().empty())
        return;
    auto* choice = new QComboBox;
    choice->setAccessibleName("Sizes");
    choice->setPlaceholderText("As below");
    choice->addItems({"Automatic", "One token after 128", "One token after 1,024", "A prompt of 128 tokens"});
    form->insertRow(0, formLabel("Sizes"), choice);
    const auto follow = [=, this] {
        const auto* found = std::ranges::find(cases, sizes());
        choice->setCurrentIndex(found == cases.end() ? -1 : static_cast<int>(found - cases.begin()));
    };
    follow();
    for (const QSpinBox* box : boxes_ | std::views::values)
        connect(box, &QSpinBox::valueChanged, this, follow);
    connect(choice, &QComboBox::activated, this, [=, this](int index) { setSizes(cases.at(index)); });
}

Sizes SizesForm::sizes() const {
    Sizes sizes;
    for (const auto& [name, box] : boxes_)
        if (box->value() >= 0)
            sizes[name] = box->value();
    return sizes;
}

void SizesForm::setSizes(const Sizes& sizes) {
    for (const auto& [name, box] : boxes_)
        box->setValue(sizes.contains(name) ? static_cast<int>(sizes.at(name)) : -1);
}

RunDialog::RunDialog(Document& document, const QString& verb, std::function<void(const Run&)> then, QWidget* parent)
    : QDialog(parent), document_(document), then_(std::move(then)), form_(new QFormLayout(new QWidget(this))),
      sizes_(new SizesForm(document.model(), document.runChoices.options.dims)),
      inputs_(new InputsForm(document.model(), document.runChoices.options)) {
    setAcceptDrops(true);
    setAttribute(Qt::WA_DeleteOnClose);
    setWindowTitle(verb + " the whole model");
    form_->addRow(sizes_);
    reference_ = addFileRow(*form_, "Compare with", qt(document.session().revision().referenceName()), modelFilter);
    form_->addRow(inputs_);
    const auto tellInputs = [this] { inputs_->setContext(sizes_->sizes(), pathOf(reference_->text())); };
    connect(sizes_, &SizesForm::changed, this, tellInputs);
    connect(reference_, &QLineEdit::textChanged, this, tellInputs);

    auto* scroller = new QScrollArea;
    scroller->setFrameShape(QFrame::NoFrame);
    scroller->setWidgetResizable(true);
    scroller->setWidget(form_->parentWidget());
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Cancel);
    buttons->addButton(verb, QDialogButtonBox::AcceptRole)->setDefault(true);
    auto* column = new QVBoxLayout(this);
    column->addWidget(scroller);
    column->addWidget(buttons);
    resizeWithinScreen(*this, {640, 560});
    connect(buttons, &QDialogButtonBox::accepted, this, &QDialog::accept);
    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
    connect(this, &QDialog::accepted, this, &RunDialog::start);
}

void RunDialog::dragEnterEvent(QDragEnterEvent* event) {
    if (!droppedFiles(*event->mimeData()).empty())
        event->acceptProposedAction();
}

void RunDialog::dropEvent(QDropEvent* event) {
    const QStringList files = droppedFiles(*event->mimeData());
    if (files.size() == 1 && isModelFile(files.front()) && reference_->isVisible())
        reference_->setText(files.front());
    else
        setFiles(files);
}

void RunDialog::addLimitRows() {
    tolerance_ = new QLineEdit;
    tolerance_->setAccessibleName("Tolerance");
    tolerance_->setPlaceholderText("by the model's own noise");
    tolerance_->setToolTip("An element may be off by this times (1 + its size)");
    form_->addRow(formLabel("Tolerance"), tolerance_);
    addBudgetRows("no budget", form_->rowCount());
    resizeWithinScreen(*this, {640, 600});
}

void RunDialog::addBudgetRows(const char* unset, int row) {
    for (const MeasureTraits& traits : allMeasures()) {
        const QString label = QString(traits.isHigherBetter ? "Lowest " : "Highest ") + traits.title;
        auto* field = budgetRows_[traits.measure] = new QLineEdit;
        field->setAccessibleName(label);
        field->setPlaceholderText(qt(formatted("{}; from {:g} to {:g}", unset, traits.range[0], traits.range[1])));
        field->setToolTip(traits.help);
        form_->insertRow(row++, formLabel(label), field);
    }
}

std::optional<double> RunDialog::numberIn(const QLineEdit* row, std::array<double, 2> range) {
    const QString text = row ? row->text().trimmed() : QString();
    if (text.isEmpty())
        return {};
    bool isNumber = false;
    const double number = text.toDouble(&isNumber);
    if (isNumber && number >= range[0] && number <= range[1])
        return number;
    const QString label = row->accessibleName();
    throw Error("The {} is a number {}, and not {}.", (label.left(1).toLower() + label.mid(1)).toStdString(),
                std::isinf(range[1]) ? "of 0 or more, such as 0.01 or 1e-3"
                                     : formatted("from {:g} to {:g}", range[0], range[1]),
                quote(text.toStdString()));
}

void RunDialog::askForBudgets(std::vector<std::pair<QString, QWidget*>> rows, const char* unset) {
    size_ = new QLineEdit;
    size_->setPlaceholderText("no limit, or a size such as 105 MB");
    size_->setToolTip("Without another budget, this asks for the closest model of that size");
    rows.emplace_back("Largest size", size_);
    addBudgetRows(unset, 0);
    form_->setRowVisible(reference_, false);
    for (const auto& [label, widget] : rows | std::views::reverse) {
        widget->setAccessibleName(label);
        form_->insertRow(0, formLabel(label), widget);
    }
    resizeWithinScreen(*this, {640, 640});
}

void RunDialog::start() {
    const EditSession& session = document_.session();
    Run chosen{session, document_.history().version(), session.reference(), {{.dims = sizes_->sizes()}}};
    document_.runChoices.options = inputs_->options();
    try {
        chosen.options.tolerance = numberIn(tolerance_, {0, HUGE_VAL});
        for (const auto& [measure, row] : budgetRows_)
            if (const auto limit = numberIn(row, traitsOf(measure).range))
                chosen.budgets[measure] = *limit;
        const std::string size = size_ ? size_->text().trimmed().toStdString() : "";
        chosen.maxBytes = parseByteSize(size);
        if (!size.empty() && !chosen.maxBytes)
            throw Error("A size is written as 105 MB, and not as {}.", quote(size));
    } catch (const Error& error) {
        emit document_.failed(qt(error.what()));
        return;
    }
    // The inputs are read in a job of their own, so that edits and exports have them even if the run fails.
    chosen.start(document_,
                 [&document = document_, chosen, then = then_, how = inputs_->options()](const Progress& progress) {
                     Run run = chosen;
                     if (!how.otherModel.empty())
                         run.reference = readModel(how.otherModel);
                     InputOptions reading = how;
                     reading.progress = progress;
                     run.options.run.origins = Inputs::read(reading, chosen.reference);
                     run.options.run.inputs = run.options.run.origins->sets;
                     return [&document, then, run] {
                         document.runChoices.inputs = run.options.run.inputs;
                         emit document.runChoicesChanged();
                         then(run);
                     };
                 });
}

} // namespace fuselens::ui
