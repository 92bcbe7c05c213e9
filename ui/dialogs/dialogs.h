// File dialogs and message boxes that do not block: each returns at once and calls back. Their text is never
// interpreted as markup.
#pragma once

#include <QMessageBox>

#include <filesystem>
#include <functional>
#include <vector>

namespace fuselens::ui {

using PathAction = std::function<void(const std::filesystem::path&)>;

void askFileToOpen(QWidget* parent, const QString& title, const QString& folder, const QString& filter,
                   PathAction then);
void askFolder(QWidget* parent, const QString& title, PathAction then);

/// A question with a few answers, which a file dialog asks below the file's name.
struct FileOption {
    QString label;
    QStringList answers;
    int chosen = 0;
    /// This is called with the index of the answer if the dialog is accepted, before the dialog's own action.
    std::function<void(int)> choose;
};

/// A name without a suffix gets that of `suggestion`.
void askFileToSave(QWidget* parent, const QString& title, const QString& suggestion, const QString& filter,
                   PathAction then, const std::vector<FileOption>& options = {});

/// The title and action of each button beside Cancel. A box without choices has just OK.
using Choices = std::vector<std::pair<QString, std::function<void()>>>;
void showMessage(QWidget* parent, QMessageBox::Icon icon, const QString& text, const Choices& choices = {});

void resizeWithinScreen(QWidget& dialog, QSize wanted);

/// Whether the name has one of the endings in `modelFilter`.
bool isModelFile(const QString& path);

inline constexpr auto modelFilter = "ONNX models (*.onnx *.onnxtxt *.onnxtext)";
inline constexpr auto ruleFilter = "Rules (*.rule)";
inline constexpr auto pictureFilter = "Pictures (*.svg *.png *.pdf)";

} // namespace fuselens::ui
