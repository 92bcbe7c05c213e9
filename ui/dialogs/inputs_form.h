// The rows of a run dialog that ask for the user's own inputs. They show the first few samples as the model will get
// them.
#pragma once

#include "core/run/inputs/inputs.h"
#include "ui/document/worker.h"

#include <QTimer>
#include <QWidget>

class QComboBox;
class QFormLayout;
class QLabel;
class QLineEdit;
class QMimeData;

namespace fuselens::ui {

class InputsForm : public QWidget {
    Q_OBJECT

public:
    InputsForm(Model model, const InputOptions& chosen);

    /// As the rows have them now.
    InputOptions options() const;
    /// Puts these files and folders in place of those that are for no input in particular.
    void setFiles(const QStringList& files);
    /// Passes on what other rows of the dialog say, as InputOptions has it.
    void setContext(const Sizes& dims, const std::filesystem::path& otherModel);

private:
    QLineEdit* addFilesRow();
    QComboBox* addPreprocessRow();
    void startPreview();

    Model model_;
    InputOptions context_;
    QFormLayout* form_;
    QLineEdit* files_;
    QComboBox* preprocess_;
    QLabel* preview_;
    std::map<std::string, QLineEdit*> named_;
    /// The preview waits for a pause in the typing.
    QTimer pause_;
    Worker worker_;
};

/// A plain label of a fixed width, so that the rows of several forms line up.
QWidget* formLabel(const QString& text);
/// Adds a row for a path, with a button that asks for a file.
QLineEdit* addFileRow(QFormLayout& form, const QString& label, const QString& placeholder, const QString& filter);
/// The local files and folders among what is dragged.
QStringList droppedFiles(const QMimeData& data);

} // namespace fuselens::ui
