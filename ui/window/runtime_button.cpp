#include "ui/window/runtime_button.h"

#include "ui/canvas/icons.h"
#include "ui/dialogs/dialogs.h"

#include <QApplication>
#include <QComboBox>
#include <QDialogButtonBox>
#include <QDir>
#include <QFormLayout>
#include <QLabel>
#include <QLineEdit>
#include <QSettings>
#include <QSpinBox>

namespace fuselens::ui {
namespace {

constexpr auto pythonKey = "runtime/python";
constexpr auto providerKey = "runtime/provider";
constexpr auto threadsKey = "runtime/threads";

} // namespace

RuntimeButton::RuntimeButton(Document& document) : document_(document) {
    setAccessibleName("Runtime");
    setAutoRaise(true);
    follow(*RuntimeChoice::current());
    connect(this, &QToolButton::clicked, this, &RuntimeButton::ask);
}

void RuntimeButton::ask() {
    const RuntimeChoice::Ptr now = RuntimeChoice::current();
    auto* dialog = new QDialog(window());
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle("The runtime that runs the models");
    auto* python = new QLineEdit(qt(now->python));
    python->setPlaceholderText("none: use the bundled ONNX Runtime");
    python->setClearButtonEnabled(true);
    connect(python->addAction(iconNamed("file"), QLineEdit::TrailingPosition), &QAction::triggered, dialog, [=] {
        askFolder(dialog, "The folder of a Python environment",
                  [python](const std::filesystem::path& folder) { python->setText(qt(folder.string())); });
    });
    auto* provider = new QComboBox;
    provider->setEditable(true);
    provider->addItems({"cpu", "cuda", "webgpu", "openvino"});
    provider->setCurrentText(qt(now->provider));
    auto* threads = new QSpinBox;
    threads->setRange(0, 1024);
    threads->setSpecialValueText("automatic");
    threads->setValue(now->threads);
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel);
    auto* form = new QFormLayout(dialog);
    form->addRow(new QLabel("To check and time a model as it ships, name a Python that has your\n"
                            "onnxruntime or openvino, or the folder of its environment."));
    for (const auto& [label, field] :
         {std::pair<QString, QWidget*>{"Python", python}, {"Provider", provider}, {"Threads", threads}}) {
        field->setAccessibleName(label);
        form->addRow(label, field);
    }
    form->addRow(buttons);
    connect(buttons, &QDialogButtonBox::accepted, dialog, &QDialog::accept);
    connect(buttons, &QDialogButtonBox::rejected, dialog, &QDialog::reject);
    connect(dialog, &QDialog::accepted, this, [=, this] {
        // The setting outlasts the current folder.
        QString program = python->text().trimmed();
        if (program.startsWith("~/"))
            program.replace(0, 1, QDir::homePath());
        if (program.contains('/'))
            program = QDir().absoluteFilePath(program);
        choose({program.toStdString(), provider->currentText().trimmed().toStdString(), threads->value()});
    });
    dialog->open();
}

void RuntimeButton::restore() {
    const QSettings settings;
    const RuntimeChoice stored{settings.value(pythonKey).toString().toStdString(),
                               settings.value(providerKey, "cpu").toString().toStdString(),
                               settings.value(threadsKey).toInt()};
    if (!stored.python.empty() || stored.threads > 0)
        choose(stored);
}

void RuntimeButton::choose(const RuntimeChoice& choice) {
    document_.jobs().run([choice](const Progress& progress) {
        return [started = choice.started(progress)] {
            QSettings settings;
            settings.setValue(pythonKey, qt(started->python));
            settings.setValue(providerKey, qt(started->provider));
            settings.setValue(threadsKey, started->threads);
            const RuntimeChoice::Ptr earlier = RuntimeChoice::current();
            RuntimeChoice::choose(started);
            for (QWidget* widget : QApplication::allWidgets())
                if (auto* button = qobject_cast<RuntimeButton*>(widget))
                    button->follow(*earlier);
        };
    });
}

void RuntimeButton::follow(const RuntimeChoice& earlier) {
    const RuntimeChoice::Ptr now = RuntimeChoice::current();
    setText(literal(formatted("{} {}, {}", now->isOnnxRuntime() ? "ORT" : now->about.name, now->about.version,
                              now->about.provider)));
    setToolTip(tooltip(qt(formatted("Models run in {}\n{}", now->text(),
                                    now->python.empty() ? "Click to use your own runtime" : now->python))));
    if (!document_.snapshot())
        return;
    document_.checks().restart();
    emit document_.runtimeChanged();
    if (const Registry& registry = *Registry::builtIn(); registry.targetFor(*now) != registry.targetFor(earlier))
        document_.jobs().whenIdle(
            [this, step = steps::SetTarget{registry.targetFor(*now)}] { document_.editor().perform(step); });
}

} // namespace fuselens::ui
