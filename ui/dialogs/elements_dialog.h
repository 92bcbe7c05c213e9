#pragma once

#include "core/model/graph/tensor.h"

#include <QWidget>

namespace fuselens::ui {

/// Shows the elements of a tensor that is in memory as a table of its last two axes, and as an image where they form
/// one.
void showElements(QWidget* parent, const QString& name, const TensorPtr& tensor);

} // namespace fuselens::ui
