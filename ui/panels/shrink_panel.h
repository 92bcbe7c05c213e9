// Searches for the nodes whose precision can be lowered, shows which keep theirs and why, and offers to apply that.
#pragma once

#include "core/shrink/shrinking.h"
#include "ui/panels/page_view.h"
#include "ui/panels/panel.h"

#include <QPushButton>

namespace fuselens::ui {

class ShrinkPanel : public Panel {
    Q_OBJECT

public:
    ShrinkPanel(Document& document, GraphView& graph);

    /// Asks for the precision, the budget and the inputs, then searches.
    void ask();

protected:
    void onModelChanged() override;

private:
    void present(const Shrinking& found, const Model& model, const std::string& inputs, const QString& worstSamples);

    PageView* report_ = new PageView("Shrinking");
    PageView* samples_ = new PageView("Worst samples");
    QPushButton* preview_ = new QPushButton("Before and after…");
    QPushButton* apply_ = new QPushButton("Apply");
    std::optional<Edit> edit_;
    bool isApplying_ = false;
};

} // namespace fuselens::ui
