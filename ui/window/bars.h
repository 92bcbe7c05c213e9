#pragma once

#include "ui/dialogs/dialogs.h"
#include "ui/dialogs/panes.h"
#include "ui/document/document.h"

#include <QFrame>
#include <QStatusBar>

namespace fuselens::ui {

/// What was just done, the progress of what is being done, and the model's size before and after.
class StatusBar : public QStatusBar {
    Q_OBJECT

public:
    explicit StatusBar(Document& document);
};

/// A notice across the window that asks nothing of the user. A new one replaces the last.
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
