#include "ui/dialogs/run_dialog.h"

#include "core/io/npy.h"
#include "core/io/read.h"
#include "core/shapes/assumptions.h"
#include "ui/dialogs/dialogs.h"
#include "ui/text.h"

#include <QAction>
#include <QDialogButtonBox>
#include <QFormLayout>
#include <QFrame>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>
#include <QScrollArea>
#include <QSpinBox>
#include <QStyle>
#include <QVBoxLayout>

namespace fuselens::ui {

RunDialog::RunDialog(Document& document, const QString& verb, const QString& openSizes, Job job, QWidget* parent)
    : QDialog(parent), document_(document), job_(std::move(job)), form_(new QFormLayout(new QWidget(this))),
      reference_(addFileRow("Compare with", "the model as it was opened", modelFilter)) {
    setAttribute(Qt::WA_DeleteOnClose);
    setWindowTitle(verb + " the whole model");
    const Model& model = document.model();
    for (const std::string& name : openDimensions(model)) {
        auto* size = sizes_[name] = new QSpinBox;
        size->setAccessibleName(plain(name));
        size->setMaximum(INT_MAX);
        size->setSpecialValueText(openSizes);
        form_->addRow("Size of " + literal(name), size);
    }
    for (const ValueId id : model[Model::mainGraph].inputs)
        if (!model[id].stored)
            inputs_[model[id].name] = addFileRow("Input " + literal(model[id].name),
                                                 "generated: " + plain(model[id].facts.text()), "NumPy arrays (*.npy)");
    for (QLabel* label : findChildren<QLabel*>())
        label->setTextFormat(Qt::PlainText);

    auto* scroller = new QScrollArea;
    scroller->setFrameShape(QFrame::NoFrame);
    scroller->setWidgetResizable(true);
    scroller->setWidget(form_->parentWidget());
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Cancel);
    buttons->addButton(verb, QDialogButtonBox::AcceptRole)->setDefault(true);
    auto* column = new QVBoxLayout(this);
    column->addWidget(scroller);
    column->addWidget(buttons);
    setMinimumWidth(560);
    connect(buttons, &QDialogButtonBox::accepted, this, &QDialog::accept);
    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
    connect(this, &QDialog::accepted, this, &RunDialog::start);
}

QLineEdit* RunDialog::addFileRow(const QString& label, const QString& placeholder, const QString& filter) {
    auto* path = new QLineEdit;
    path->setAccessibleName(label);
    path->setPlaceholderText(placeholder);
    const QAction* browse = path->addAction(style()->standardIcon(QStyle::SP_DirOpenIcon), QLineEdit::TrailingPosition);
    connect(browse, &QAction::triggered, this, [=, this] {
        askFileToOpen(this, label, {}, filter,
                      [path](const std::filesystem::path& file) { path->setText(qt(file.string())); });
    });
    form_->addRow(label, path);
    return path;
}

void RunDialog::start() {
    Sizes sizes;
    for (const auto& [name, size] : sizes_)
        if (size->value() > 0)
            sizes[name] = size->value();
    std::map<std::string, std::filesystem::path> files;
    for (const auto& [name, path] : inputs_)
        if (!path->text().isEmpty())
            files[name] = pathOf(path->text());
    document_.run([sizes, files, job = job_, reference = pathOf(reference_->text()),
                   original = document_.original()](const Progress& progress) {
        ComparisonOptions options{.dims = sizes, .progress = progress};
        for (const auto& [name, file] : files)
            options.inputs[name] = readNpy(file);
        return job(reference.empty() ? original : readModel(reference), options);
    });
}

void askToVerify(Document& document, QWidget* parent) {
    const auto verify = [&document, model = document.model()](const Model& reference,
                                                              const ComparisonOptions& options) {
        const Comparison comparison = compareModels(reference, model, options);
        return [&document, comparison, summary = comparison.summary(model)] {
            constexpr std::array titles{"Both models give the same results", "The results differ",
                                        "The results could not be compared"};
            if (comparison.firstDivergence)
                document.goTo({.value = comparison.firstDivergence});
            emit document.reported(titles.at(static_cast<std::size_t>(comparison.proof.answer)), qt(summary));
        };
    };
    (new RunDialog(document, "Verify", "two different sizes", verify, parent))->open();
}

} // namespace fuselens::ui
