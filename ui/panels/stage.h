// The middle of the window. It shows either the graph or the chosen match before and after.
#pragma once

#include "ui/panels/before_after.h"
#include "ui/panels/graph_view.h"
#include "ui/panels/match_bar.h"

namespace fuselens::ui {

class Stage : public QWidget {
    Q_OBJECT

public:
    explicit Stage(Document& document);

    GraphView& graph() { return *graph_; }
    /// The bar that describes the chosen match. The caller gives it its place in the window.
    QWidget& matchBar() { return *bar_; }
    QWidget& minimap() { return *minimap_; }
    /// The canvas that is currently visible.
    Canvas& canvas() { return isComparing() ? sides_->canvas() : *graph_; }
    /// Null while the graph is in view.
    std::shared_ptr<const Preview> preview() const { return isComparing() ? sides_->preview() : nullptr; }
    bool isBusy() const { return bar_->isBusy() || sides_->isBusy(); }

    bool canCompare() const { return bar_->hasChange(); }
    bool isComparing() const { return !sides_->isHidden(); }
    /// Switches between the graph and the before-and-after view. The choice also holds for later matches.
    void setComparing(bool isComparing);

private:
    /// Switches to before and after if the chosen match is too large to be readable on the graph.
    void compareIfTooLarge();
    void showChosenView();

    Document& document_;
    GraphView* graph_;
    QWidget* minimap_;
    BeforeAfter* sides_;
    MatchBar* bar_;
    bool prefersComparing_ = false;
    MatchKey oversizedMatch_;
};

} // namespace fuselens::ui
