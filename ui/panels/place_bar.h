#pragma once

#include "ui/document/document.h"

#include <QToolBar>

namespace fuselens::ui {

/// Says where in the model the graph is: Back, Forward, breadcrumbs and the focus. It hides while there is nothing to
/// say.
class PlaceBar : public QToolBar {
    Q_OBJECT

public:
    PlaceBar(Document& document, QList<QAction*> backAndForward);

private:
    void refresh();
    void addGraphChoice();

    Document& document_;
    QList<QAction*> backAndForward_;
};

} // namespace fuselens::ui
