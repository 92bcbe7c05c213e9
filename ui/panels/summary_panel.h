// Shows what the steps so far, or an export, came to: the operators, the checks, and what is left.
#pragma once

#include "ui/panels/page_view.h"
#include "ui/panels/panel.h"

#include <QLabel>

namespace fuselens::ui {

class SummaryPanel : public Panel {
    Q_OBJECT

public:
    SummaryPanel(Document& document, GraphView& graph);

private:
    void summarise(const LastAction& lastAction);

    QLabel* headline_ = new QLabel;
    std::array<PageView*, 3> columns_;
    /// What the links lead to.
    std::vector<MatchKey> places_;
};

} // namespace fuselens::ui
