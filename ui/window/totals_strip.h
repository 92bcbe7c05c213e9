// The strip across the bottom of the window. It shows the document's Totals, and ends in the Export button.
#pragma once

#include "ui/document/document.h"

#include <QFrame>

namespace fuselens::ui {

class TotalsStrip : public QFrame {
    Q_OBJECT

public:
    TotalsStrip(Document& document, QAction* exportAction);

protected:
    void changeEvent(QEvent* event) override;

private:
    void refresh();

    Document& document_;
    /// Each of these functions updates one cell.
    std::vector<std::function<void()>> updates_;
};

} // namespace fuselens::ui
