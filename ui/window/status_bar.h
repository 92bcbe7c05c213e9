#pragma once

#include "ui/document/document.h"

#include <QStatusBar>

namespace fuselens::ui {

/// What was just done, the progress of what is being done, and the model's size before and after.
class StatusBar : public QStatusBar {
    Q_OBJECT

public:
    explicit StatusBar(Document& document);
};

} // namespace fuselens::ui
