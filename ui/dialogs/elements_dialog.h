// The dialog that shows the elements of a tensor: as a table of two of its axes, and as an image if they form one.
#pragma once

#include "core/model/graph/tensor.h"

#include <QWidget>

namespace fuselens::ui {

/// The tensor must be in memory.
void showElements(QWidget* parent, const QString& name, const TensorPtr& tensor);

} // namespace fuselens::ui
