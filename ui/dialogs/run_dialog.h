// The dialog that comes before any run of the whole model. It asks for sizes, inputs and a model to compare with.
#pragma once

#include "ui/dialogs/inputs_form.h"
#include "ui/document/document.h"
#include "ui/document/run.h"

#include <QDialog>

class QFormLayout;
class QLineEdit;
class QSpinBox;

namespace fuselens::ui {

/// Asks for the sizes of a model's dynamic axes. For a decoder it offers presets, such as one token after 128.
class SizesForm : public QWidget {
    Q_OBJECT

public:
    SizesForm(const Model& model, const Sizes& chosen);

    /// The sizes that the user has set.
    Sizes sizes() const;

signals:
    void changed();

private:
    void setSizes(const Sizes& sizes);

    std::map<std::string, QSpinBox*> boxes_;
};

class RunDialog : public QDialog {
    Q_OBJECT

public:
    /// `then` is called once the dialog has been accepted and the inputs have been read.
    RunDialog(Document& document, const QString& verb, std::function<void(const Run&)> then, QWidget* parent);

    /// Adds rows for ComparisonOptions::tolerance and for a budget of each measure.
    void addLimitRows();
    /// For a job that changes the model within budgets: shows these rows, a largest size and the budgets, in place of
    /// "Compare with". `unset` says what holds without any budget.
    void askForBudgets(std::vector<std::pair<QString, QWidget*>> rows, const char* unset);
    /// Takes these files and folders as the inputs.
    void setFiles(const QStringList& files) { inputs_->setFiles(files); }

protected:
    void dragEnterEvent(QDragEnterEvent* event) override;
    void dropEvent(QDropEvent* event) override;

private:
    /// The number in a row, if it has one. Throws Error if its text is no number within `range`.
    static std::optional<double> numberIn(const QLineEdit* row, std::array<double, 2> range);
    void addBudgetRows(const char* unset, int row);
    void start();

    Document& document_;
    std::function<void(const Run&)> then_;
    QFormLayout* form_;
    QLineEdit* reference_ = nullptr;
    QLineEdit* tolerance_ = nullptr;
    QLineEdit* size_ = nullptr;
    std::map<Measure, QLineEdit*> budgetRows_;
    SizesForm* sizes_;
    InputsForm* inputs_;
};

} // namespace fuselens::ui
