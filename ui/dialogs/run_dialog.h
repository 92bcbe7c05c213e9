// The dialog that comes before any run of the whole model. It asks for sizes, inputs and a model to compare with.
#pragma once

#include "core/compare/verification.h"
#include "ui/dialogs/inputs_form.h"
#include "ui/document/document.h"

#include <QDialog>

class QFormLayout;
class QLineEdit;
class QSpinBox;

namespace fuselens::ui {

/// Asks for the sizes of a model's dynamic axes. For a decoder it offers presets, such as one token after 128.
class SizesForm : public QWidget {
    Q_OBJECT

public:
    /// `automatic` is the text of a box in which the user has set no size.
    SizesForm(const Model& model, const Sizes& chosen, const QString& automatic);

    /// The sizes that the user has set.
    Sizes sizes() const;

signals:
    void changed();

private:
    void setSizes(const Sizes& sizes);

    std::map<std::string, QSpinBox*> boxes_;
};

/// Accepting the dialog starts the job, whose result is dropped if the model has changed meanwhile.
class RunDialog : public QDialog {
    Q_OBJECT

public:
    using Job = std::function<Worker::Finish(const Model& reference, const ComparisonOptions& options)>;

    /// `openSizes` tells the user what the job does about a size that is not set, such as "several sizes".
    RunDialog(Document& document, const QString& verb, const QString& openSizes, Job job, QWidget* parent);

    /// Adds rows for ComparisonOptions::tolerance and for a budget of each measure. `budgets` is set before the job
    /// starts.
    void addLimitRows(std::shared_ptr<Budgets> budgets);
    /// Shows these rows in place of "Compare with", for a job that needs no second model.
    void replaceReferenceRow(const std::vector<std::pair<QString, QWidget*>>& rows);
    /// Takes these files and folders as the inputs.
    void setFiles(const QStringList& files) { inputs_->setFiles(files); }

protected:
    void dragEnterEvent(QDragEnterEvent* event) override;
    void dropEvent(QDropEvent* event) override;

private:
    /// The number in a row, if it has one. Throws Error if its text is no number within `range`.
    static std::optional<double> numberIn(const QLineEdit* row, std::array<double, 2> range);
    void start();

    Document& document_;
    Job job_;
    QFormLayout* form_;
    QLineEdit* reference_ = nullptr;
    QLineEdit* tolerance_ = nullptr;
    std::map<Measure, QLineEdit*> budgetRows_;
    std::shared_ptr<Budgets> budgets_;
    SizesForm* sizes_;
    InputsForm* inputs_;
};

} // namespace fuselens::ui
