#pragma once

#include "core/compare/compare_models.h"
#include "ui/document/document.h"

#include <QDialog>

class QFormLayout;
class QLineEdit;
class QSpinBox;

namespace fuselens::ui {

/// The sizes of a model's open dimensions. A decoder also gets a choice of its usual cases.
class SizesForm : public QWidget {
    Q_OBJECT

public:
    /// `automatic` says what becomes of a size that is left open.
    SizesForm(const Model& model, const Sizes& chosen, const QString& automatic);

    /// Without the open ones.
    Sizes sizes() const;

private:
    void setSizes(const Sizes& sizes);

    std::map<std::string, QSpinBox*> boxes_;
};

/// Asks what to compare the current model with, and on which inputs. Accepting it starts the job, whose
/// result is dropped if the model has changed meanwhile.
class RunDialog : public QDialog {
    Q_OBJECT

public:
    using Job = std::function<Worker::Finish(const Model& reference, const ComparisonOptions& options)>;

    /// `openSizes` says what the job does about a size that the user leaves open.
    RunDialog(Document& document, const QString& verb, const QString& openSizes, Job job, QWidget* parent);

    /// Adds a row for ComparisonOptions::tolerance.
    void addToleranceRow();
    /// For a job that compares with no other model. These rows take the place of that one.
    void replaceReferenceRow(const std::vector<std::pair<QString, QWidget*>>& rows);

private:
    QLineEdit* addFileRow(const QString& label, const QString& placeholder, const QString& filter);
    void addInputRows();
    std::vector<std::string> inputSpecs() const;
    void start();

    Document& document_;
    Job job_;
    QFormLayout* form_;
    QLineEdit* reference_;
    QLineEdit* sets_ = nullptr;
    QLineEdit* tolerance_ = nullptr;
    SizesForm* sizes_;
    std::map<std::string, QLineEdit*> inputs_;
};

/// Compares the whole model with another, reports, and goes to the first value that diverges.
void askToVerify(Document& document, QWidget* parent);

/// Six digits of a cosine. One below 1 is never rounded up to "1".
QString cosineText(double cosine);

} // namespace fuselens::ui
