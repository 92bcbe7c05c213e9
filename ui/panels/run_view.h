// The base class of the three things that a run can show: its results, its times and its values.
#pragma once

#include "ui/document/run.h"
#include "ui/panels/panel.h"

namespace fuselens::ui {

class RunView : public Panel {
    Q_OBJECT

public:
    using Panel::Panel;

    /// Runs the model, off the UI thread. The function that this returns fills the view.
    virtual Worker::Finish measure(const Run& run, const Progress& progress) = 0;
};

} // namespace fuselens::ui
