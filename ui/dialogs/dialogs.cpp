#include "ui/dialogs/dialogs.h"

#include "ui/canvas/text.h"

#include <QFileDialog>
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
                   PathAction then) {
    auto* dialog = new QFileDialog(parent, title, suggestion, filter);
    dialog->setAcceptMode(QFileDialog::AcceptSave);
    dialog->setDefaultSuffix(QFileInfo(suggestion).suffix());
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
