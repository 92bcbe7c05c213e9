// Compares the whole model with another, and shows the verdict, the measures and the worst samples.
#pragma once

#include "ui/panels/page_view.h"
#include "ui/panels/panel.h"

namespace fuselens::ui {

class VerifyPanel : public Panel {
    Q_OBJECT

public:
    VerifyPanel(Document& document, GraphView& graph);

    /// Asks for the other model, the budgets and the inputs, of which `files` are the first choice. Then it compares.
    void ask(const QStringList& files = {});

private:
    PageView* report_ = new PageView("Verification");
    PageView* samples_ = new PageView("Worst samples");
};

} // namespace fuselens::ui
