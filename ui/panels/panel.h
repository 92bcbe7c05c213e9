// The base class of the panels beside and below the graph. A panel owns its background job and its result. It may
// colour the graph while it is in view, and by default it closes when the model changes, since its result is then out
// of date.
#pragma once

#include "ui/panels/graph_view.h"

namespace fuselens::ui {

class Panel : public QWidget {
    Q_OBJECT

public:
    bool isBusy() const { return worker_.isBusy(); }
    /// Hides the panel, stops its job and takes its colours off the graph.
    virtual void dismiss();

signals:
    /// The panel asks to be brought to the front.
    void wanted();

protected:
    Panel(Document& document, GraphView& graph);

    virtual void onModelChanged() { dismiss(); }
    bool event(QEvent* event) override;

    /// Shows the panel in front of the others.
    void open();
    void setHeat(Heat heat);

    Document& document_;
    GraphView& graph_;
    Worker worker_;

private:
    void colourGraph() { graph_.setHeat(this, isVisible() ? heat_ : nullptr); }

    std::shared_ptr<const Heat> heat_;
    int version_ = 0;
};

} // namespace fuselens::ui
