// Asks how to shrink the model: to which precision, within which budgets, and on which inputs.
#pragma once

#include "core/shrink/options.h"
#include "ui/document/run.h"

class QWidget;

namespace fuselens::ui {

/// `then` gets the run and the options, once the inputs have been read and any fusions have been applied.
void askHowToShrink(Document& document, const std::function<void(const Run&, const ShrinkOptions&)>& then,
                    QWidget* parent);

} // namespace fuselens::ui
