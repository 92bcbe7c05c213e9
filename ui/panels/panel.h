// The base class of the panels beside and below the graph. A panel owns its background job and its result. It may
// colour the graph, and by default it closes when the model changes, since its result is then out of date.
#pragma once

#include "ui/panels/graph_view.h"

class QPushButton;

namespace fuselens::ui {

class Panel : public QWidget {
    Q_OBJECT

public:
    bool isBusy() const { return worker_.isBusy(); }

protected:
    Panel(Document& document, GraphView& graph);

    /// Hides the panel, stops its job and takes its colours off the graph.
    virtual void dismiss();
    virtual void onModelChanged() { dismiss(); }

    QPushButton* closeButton() const;
    /// Colours the graph. A panel whose colours these replace is dismissed.
    void setHeat(Heat heat) { graph_.setHeat(this, std::make_shared<Heat>(std::move(heat))); }

    Document& document_;
    GraphView& graph_;
    Worker worker_;

private:
    int version_ = 0;
};

} // namespace fuselens::ui
