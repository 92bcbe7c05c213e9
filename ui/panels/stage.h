#pragma once

#include "ui/panels/before_after.h"
#include "ui/panels/graph_view.h"
#include "ui/panels/match_bar.h"

namespace fuselens::ui {

/// The middle of the window: the graph or the chosen match before and after, and below that the match's bar.
class Stage : public QWidget {
    Q_OBJECT

public:
    explicit Stage(Document& document);

    GraphView& graph() { return *graph_; }
    QWidget& minimap() { return *minimap_; }
    /// The one in view.
    Canvas& canvas() { return isComparing() ? sides_->canvas() : *graph_; }
    /// Null while the graph is in view.
    std::shared_ptr<const Preview> preview() const { return isComparing() ? sides_->preview() : nullptr; }
    bool isBusy() const { return bar_->isBusy() || sides_->isBusy(); }

    bool canCompare() const { return bar_->hasChange(); }
    bool isComparing() const { return !sides_->isHidden(); }
    /// The choice holds for the matches that follow.
    void setComparing(bool isComparing);

private:
    /// A match that the graph cannot show whole is shown before and after.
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
