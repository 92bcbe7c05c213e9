// The button beside the target that says which runtime runs the models, and lets the user choose another. The choice is
// stored in the settings, and holds for all windows.
#pragma once

#include "ui/document/document.h"

#include <QToolButton>

namespace fuselens::ui {

class RuntimeButton : public QToolButton {
    Q_OBJECT

public:
    explicit RuntimeButton(Document& document);

    /// Opens the dialog.
    void ask();
    /// Starts the runtime of the settings. If it no longer starts, the user is told and the bundled one stays.
    void restore();

private:
    /// Starts the runtime in the background. If that works, it is stored, and all windows follow.
    void choose(const RuntimeChoice& choice);
    /// Shows the current choice. If that calls for another target than `earlier` did, the document takes it.
    void follow(const RuntimeChoice& earlier);

    Document& document_;
};

} // namespace fuselens::ui
