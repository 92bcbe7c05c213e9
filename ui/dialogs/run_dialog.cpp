#include "ui/dialogs/run_dialog.h"

#include "core/files/read.h"
#include "core/model/transaction/assumptions.h"
#include "core/run/samples/input_files.h"
#include "ui/canvas/icons.h"
#include "ui/canvas/text.h"
#include "ui/dialogs/dialogs.h"

#include <QAction>
#include <QComboBox>
#include <QDialogButtonBox>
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

namespace {

/// A plain label for a form, which a long name does not widen.
QWidget* formLabel(const QString& text) {
    constexpr int width = 220;
    auto* label = new QLabel;
    label->setTextFormat(Qt::PlainText);
    label->setText(label->fontMetrics().elidedText(text, Qt::ElideMiddle, width));
    label->setToolTip(tooltip(text));
    label->setFixedWidth(width);
    return label;
}

} // namespace

SizesForm::SizesForm(const Model& model, const Sizes& chosen, const QString& automatic) {
    auto* form = new QFormLayout(this);
    form->setContentsMargins({});
    for (const std::string& name : openDimensions(model)) {
        auto* box = boxes_[name] = new QSpinBox;
        box->setAccessibleName(plain(name));
        box->setRange(-1, INT_MAX);
        box->setSpecialValueText(automatic);
        form->addRow(formLabel(plain(name)), box);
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

RunDialog::RunDialog(Document& document, const QString& verb, const QString& openSizes, Job job, QWidget* parent)
    : QDialog(parent), document_(document), job_(std::move(job)), form_(new QFormLayout(new QWidget(this))),
      reference_(addFileRow("Compare with", qt(document.session().revision().referenceName()), modelFilter)),
      sizes_(new SizesForm(document.model(), document.runChoices.sizes, openSizes)) {
    setAttribute(Qt::WA_DeleteOnClose);
    setWindowTitle(verb + " the whole model");
    form_->insertRow(0, sizes_);
    addInputRows();

    auto* scroller = new QScrollArea;
    scroller->setFrameShape(QFrame::NoFrame);
    scroller->setWidgetResizable(true);
    scroller->setWidget(form_->parentWidget());
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Cancel);
    buttons->addButton(verb, QDialogButtonBox::AcceptRole)->setDefault(true);
    auto* column = new QVBoxLayout(this);
    column->addWidget(scroller);
    column->addWidget(buttons);
    resizeWithinScreen(*this, {640, std::min(520, form_->sizeHint().height() + 110)});
    connect(buttons, &QDialogButtonBox::accepted, this, &QDialog::accept);
    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
    connect(this, &QDialog::accepted, this, &RunDialog::start);
}

QLineEdit* RunDialog::addFileRow(const QString& label, const QString& placeholder, const QString& filter) {
    auto* path = new QLineEdit;
    path->setAccessibleName(label);
    path->setPlaceholderText(placeholder);
    const QAction* browse = path->addAction(iconNamed("file"), QLineEdit::TrailingPosition);
    connect(browse, &QAction::triggered, this, [=, this] {
        askFileToOpen(this, label, {}, filter,
                      [path](const std::filesystem::path& file) { path->setText(qt(file.string())); });
    });
    form_->addRow(formLabel(label), path);
    return path;
}

void RunDialog::addInputRows() {
    const Model& model = document_.model();
    sets_ = addFileRow("Sets of inputs", "an .npz file, or a folder of them or of test data", "NumPy archives (*.npz)");
    QAction* browse = sets_->addAction(iconNamed("open"), QLineEdit::TrailingPosition);
    browse->setToolTip("Choose a folder");
    connect(browse, &QAction::triggered, this, [this] {
        askFolder(this, "Sets of inputs", [this](const auto& folder) { sets_->setText(qt(folder.string())); });
    });
    for (const ValueId id : model[Model::mainGraph].inputs)
        if (const Value& input = model[id]; !input.stored)
            inputs_[input.name] = addFileRow("Input " + plain(input.name), "generated: " + plain(input.facts.text()),
                                             "Tensors (*.npy *.pb)");
    for (const std::string& spec : document_.runChoices.inputSpecs) {
        const auto named =
            std::ranges::find_if(inputs_, [&](const auto& input) { return spec.starts_with(input.first + "="); });
        if (named == inputs_.end())
            sets_->setText(qt(spec));
        else
            named->second->setText(qt(spec.substr(named->first.size() + 1)));
    }
}

void RunDialog::addLimitRows(std::shared_ptr<Budgets> budgets) {
    tolerance_ = new QLineEdit;
    tolerance_->setAccessibleName("Tolerance");
    tolerance_->setPlaceholderText("by the model's own noise");
    tolerance_->setToolTip("An element may be off by this times (1 + its size)");
    form_->insertRow(2, formLabel("Tolerance"), tolerance_);
    budgets_ = std::move(budgets);
    for (const MeasureTraits& traits : allMeasures()) {
        const QString label = QString(traits.isHigherBetter ? "Lowest " : "Highest ") + traits.title;
        auto* row = budgetRows_[traits.measure] = new QLineEdit;
        row->setAccessibleName(label);
        row->setPlaceholderText(qt(formatted("no budget; from {:g} to {:g}", traits.range[0], traits.range[1])));
        row->setToolTip(traits.help);
        form_->addRow(formLabel(label), row);
    }
    resizeWithinScreen(*this, {640, std::min(640, form_->sizeHint().height() + 110)});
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

void RunDialog::replaceReferenceRow(const std::vector<std::pair<QString, QWidget*>>& rows) {
    form_->setRowVisible(reference_, false);
    for (const auto& [label, widget] : rows | std::views::reverse) {
        widget->setAccessibleName(label);
        form_->insertRow(0, formLabel(label), widget);
    }
    resizeWithinScreen(*this, {640, std::min(560, form_->sizeHint().height() + 110)});
}

std::vector<std::string> RunDialog::inputSpecs() const {
    std::vector<std::string> specs;
    if (!sets_->text().isEmpty())
        specs.push_back(pathOf(sets_->text()));
    for (const auto& [name, path] : inputs_)
        if (!path->text().isEmpty())
            specs.push_back(name + "=" + pathOf(path->text()).string());
    return specs;
}

void RunDialog::start() {
    ComparisonOptions chosen{{.dims = sizes_->sizes()}};
    document_.runChoices.sizes = chosen.run.dims;
    try {
        chosen.tolerance = numberIn(tolerance_, {0, HUGE_VAL});
        for (const auto& [measure, row] : budgetRows_)
            if (const auto limit = numberIn(row, traitsOf(measure).range))
                (*budgets_)[measure] = *limit;
    } catch (const Error& error) {
        emit document_.failed(qt(error.what()));
        return;
    }
    document_.runChoices.inputSpecs = inputSpecs();
    document_.jobs().run([chosen, &history = document_.history(), version = document_.history().version(),
                          specs = inputSpecs(), job = job_, path = pathOf(reference_->text()),
                          original = document_.session().reference()](const Progress& progress) {
        const Model reference = path.empty() ? original : readModel(path);
        ComparisonOptions options = chosen;
        options.run.inputs = readInputs(specs, reference);
        options.run.progress = progress;
        return [&history, version, finish = job(reference, options)] {
            if (version == history.version())
                finish();
        };
    });
}

void askToVerify(Document& document, QWidget* parent) {
    const auto budgets = std::make_shared<Budgets>();
    const auto verify = [&document, budgets, revision = document.session().revision()](
                            const Model& reference, const ComparisonOptions& options) {
        const Verification found = Verification::of(reference, revision.model, options, *budgets);
        const Comparison& comparison = found.comparison;
        constexpr std::array titles{"Both models give the same results", "The results differ",
                                    "The results could not be compared"};
        std::string title = titles.at(static_cast<std::size_t>(comparison.check.answer));
        if (const auto isMet = found.meetsBudgets())
            title = *isMet ? "The model meets the budgets" : "The model misses a budget";
        else if (revision.baseline.exact && &reference.source() == &revision.model.source() && comparison.check.cosine)
            title = formatted("The shrunk model has a cosine of {} against {}", cosineText(*comparison.check.cosine),
                              revision.referenceName());
        return
            [&document, title, place = comparison.firstDivergence ? comparison.firstDivergence : comparison.unreached,
             summary = found.summary(revision.model) + "Runtime: " + options.run.runtime.choice->text()] {
                if (place)
                    document.navigation().goTo({.value = place});
                emit document.reported(qt(title), qt(summary));
            };
    };
    auto* dialog = new RunDialog(document, "Verify", "several sizes", verify, parent);
    dialog->addLimitRows(budgets);
    dialog->open();
}

} // namespace fuselens::ui
