#pragma once

#include "core/run/samples/sizes.h"

#include <QWidget>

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

/// A plain label for a form, which a long name does not widen.
QWidget* formLabel(const QString& text);

} // namespace fuselens::ui
