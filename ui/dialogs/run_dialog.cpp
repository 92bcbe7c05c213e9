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

void RunDialog::addToleranceRow() {
    tolerance_ = new QLineEdit;
    tolerance_->setAccessibleName("Tolerance");
    tolerance_->setPlaceholderText("by the model's own noise");
    tolerance_->setToolTip("An element may be off by this times (1 + its size)");
    form_->insertRow(2, formLabel("Tolerance"), tolerance_);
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
    if (const QString text = tolerance_ ? tolerance_->text().trimmed() : QString(); !text.isEmpty()) {
        bool isNumber = false;
        chosen.tolerance = text.toDouble(&isNumber);
        if (!isNumber || !(*chosen.tolerance >= 0)) {
            emit document_.failed("The tolerance is a number of 0 or more, such as 0.01 or 1e-3, and not “" + text +
                                  "”.");
            return;
        }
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
    const auto verify = [&document, model = document.model(),
                         isShrunk = document.session().revision().baseline.exact.has_value()](
                            const Model& reference, const ComparisonOptions& options) {
        const Comparison comparison = compareModels(reference, model, options);
        const bool showsRounding = isShrunk && &reference.source() == &model.source() && comparison.check.cosine;
        return [&document, comparison, showsRounding, summary = comparison.summary(model)] {
            constexpr std::array titles{"Both models give the same results", "The results differ",
                                        "The results could not be compared"};
            if (const ValueId place = comparison.firstDivergence ? comparison.firstDivergence : comparison.unreached)
                document.navigation().goTo({.value = place});
            emit document.reported(
                showsRounding ? "The shrunk model has a cosine of " + qt(cosineText(*comparison.check.cosine)) +
                                    " against " + qt(document.session().revision().referenceName())
                              : QString(titles.at(static_cast<std::size_t>(comparison.check.answer))),
                qt(summary));
        };
    };
    auto* dialog = new RunDialog(document, "Verify", "several sizes", verify, parent);
    dialog->addToleranceRow();
    dialog->open();
}

} // namespace fuselens::ui
