// The two bars in which the main window shows messages.
#pragma once

#include "ui/dialogs/dialogs.h"
#include "ui/dialogs/panes.h"
#include "ui/document/document.h"

#include <QFrame>
#include <QStatusBar>

namespace fuselens::ui {

/// Shows the last message, the progress of the running job, and how many nodes are selected.
class StatusBar : public QStatusBar {
    Q_OBJECT

public:
    explicit StatusBar(Document& document);
};

/// A notice across the top of the window, which the user may ignore. A new notice replaces the last.
class Banner : public QFrame {
    Q_OBJECT

public:
    Banner();

    /// Each choice is a button that also closes the banner.
    void offer(const QString& text, Choices choices);

private:
    QLabel* text_ = wrappingLabel("notice", Qt::PlainText);
};

} // namespace fuselens::ui
