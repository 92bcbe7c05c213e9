// Shows the Summary of the steps so far, or of an export: the operators, the checks, and the findings that remain.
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
    /// The findings that the links of the last column lead to.
    std::vector<MatchKey> places_;
};

} // namespace fuselens::ui
