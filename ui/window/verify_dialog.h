#pragma once

#include "core/verify/model_inputs.h"
#include "ui/document/document.h"

#include <QDialog>

class QFormLayout;
class QLineEdit;
class QSpinBox;

namespace fuselens::ui {

/// Asks what to compare the current model with, and on which inputs. Accepting it starts the comparison.
class VerifyDialog : public QDialog {
    Q_OBJECT

public:
    VerifyDialog(Document& document, QWidget* parent);

private:
    QLineEdit* addFileRow(const QString& label, const QString& placeholder, const QString& filter);
    void start();

    Document& document_;
    QFormLayout* form_;
    QLineEdit* reference_;
    std::map<std::string, QSpinBox*> sizes_;
    std::map<std::string, QLineEdit*> inputs_;
};

} // namespace fuselens::ui
