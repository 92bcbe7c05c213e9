#pragma once

#include "ui/dialogs/dialogs.h"

#include <QFrame>
#include <QLabel>

namespace fuselens::ui {

/// A notice across the window that asks nothing of the user. A new one replaces the last.
class Banner : public QFrame {
    Q_OBJECT

public:
    Banner();

    /// Each choice is a button that also closes the banner.
    void offer(const QString& text, Choices choices);

private:
    QLabel* text_ = new QLabel;
};

} // namespace fuselens::ui
