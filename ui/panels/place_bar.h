// The bar above the graph, with Back, Forward, the breadcrumbs of nested graphs, and the focus. It is hidden while the
// model has one graph and there is nowhere to go back or forward to.
#pragma once

#include "ui/document/document.h"

#include <QToolBar>

namespace fuselens::ui {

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
