#pragma once

#include "core/shrink/shrinking.h"
#include "ui/panels/graph_view.h"
#include "ui/panels/page_view.h"

#include <QPushButton>

namespace fuselens::ui {

/// Searches for what can be lowered, shows on the graph what is kept and why, and offers the step.
class ShrinkPanel : public QWidget {
    Q_OBJECT

public:
    ShrinkPanel(Document& document, GraphView& graph);

    /// Asks for the precision, the budget and the inputs, then searches.
    void ask();

private:
    void present(const Shrinking& found, const Model& model);
    void dismiss();

    Document& document_;
    GraphView& graph_;
    PageView* report_ = new PageView("Shrinking");
    QPushButton* preview_ = new QPushButton("Before and after…");
    QPushButton* apply_ = new QPushButton("Apply");
    std::optional<Edit> edit_;
    /// Of the model that was searched.
    int edition_ = 0;
    bool isApplying_ = false;
};

} // namespace fuselens::ui
