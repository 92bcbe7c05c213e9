#include "ui/dialogs/dialogs.h"

#include "ui/canvas/text.h"

#include <QComboBox>
#include <QFileDialog>
#include <QGridLayout>
#include <QLabel>
#include <QPushButton>
#include <QScreen>

namespace fuselens::ui {
namespace {

void openFileDialog(QFileDialog* dialog, PathAction then) {
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    QObject::connect(dialog, &QFileDialog::fileSelected,
                     [then = std::move(then)](const QString& path) { then(pathOf(path)); });
    dialog->open();
}

} // namespace

void askFileToOpen(QWidget* parent, const QString& title, const QString& folder, const QString& filter,
                   PathAction then) {
    auto* dialog = new QFileDialog(parent, title, folder, filter + ";;All files (*)");
    dialog->setFileMode(QFileDialog::ExistingFile);
    openFileDialog(dialog, std::move(then));
}

bool isModelFile(const QString& path) {
    return QFileInfo(path).suffix().startsWith("onnx", Qt::CaseInsensitive);
}

void askFolder(QWidget* parent, const QString& title, PathAction then) {
    auto* dialog = new QFileDialog(parent, title);
    dialog->setFileMode(QFileDialog::Directory);
    openFileDialog(dialog, std::move(then));
}

void askFileToSave(QWidget* parent, const QString& title, const QString& suggestion, const QString& filter,
                   PathAction then, const std::vector<FileOption>& options) {
    auto* dialog = new QFileDialog(parent, title, suggestion, filter);
    dialog->setAcceptMode(QFileDialog::AcceptSave);
    dialog->setDefaultSuffix(QFileInfo(suggestion).suffix());
    // The desktop's own dialog has no room for our rows.
    dialog->setOption(QFileDialog::DontUseNativeDialog, !options.empty());
    for (const FileOption& option : options) {
        auto* answers = new QComboBox;
        answers->setAccessibleName(option.label);
        answers->addItems(option.answers);
        answers->setCurrentIndex(option.chosen);
        auto* grid = qobject_cast<QGridLayout*>(dialog->layout());
        const int row = grid->rowCount();
        grid->addWidget(new QLabel(option.label + ":"), row, 0);
        grid->addWidget(answers, row, 1);
        QObject::connect(dialog, &QFileDialog::fileSelected,
                         [answers, choose = option.choose] { choose(answers->currentIndex()); });
    }
    openFileDialog(dialog, std::move(then));
}

void showMessage(QWidget* parent, QMessageBox::Icon icon, const QString& text, const Choices& choices) {
    // A box grows with its text, so the whole of a long one goes in the details, which scroll.
    constexpr qsizetype mostLines = 12;
    constexpr qsizetype mostLetters = 900;
    const QString whole = text.trimmed();
    const QString start = whole.section('\n', 0, mostLines - 1).left(mostLetters);
    auto* box = new QMessageBox(icon, "Fuselens", start == whole ? whole : start + " …",
                                choices.empty() ? QMessageBox::Ok : QMessageBox::Cancel, parent);
    if (start != whole)
        box->setDetailedText(whole);
    box->setAttribute(Qt::WA_DeleteOnClose);
    box->setTextFormat(Qt::PlainText);
    box->setTextInteractionFlags(Qt::TextSelectableByMouse);
    for (const auto& [title, action] : choices)
        QObject::connect(box->addButton(title, QMessageBox::AcceptRole), &QPushButton::clicked, parent, action,
                         Qt::QueuedConnection);
    box->open();
}

void resizeWithinScreen(QWidget& dialog, QSize wanted) {
    dialog.resize(wanted.boundedTo(dialog.screen()->availableSize() - QSize(40, 80)));
}

} // namespace fuselens::ui
