#pragma once

#include "ui/canvas/canvas.h"
#include "ui/document/document.h"

class QPushButton;

namespace fuselens::ui {

/// The canvas of the document's graph: clicks select, and the chosen match carries its Apply button.
class GraphView : public Canvas {
    Q_OBJECT

public:
    explicit GraphView(Document& document);

private:
    void showSnapshot(bool isSameGraph);
    void selectAt(QPointF point, Qt::KeyboardModifiers modifiers);
    void enterAt(QPointF point);
    void revealSelection();
    void placeButton();

    Document& document_;
    QPushButton* apply_;
};

} // namespace fuselens::ui
