#pragma once

#include "ui/document/document.h"

#include <QLabel>

namespace fuselens::ui {

class PageView;

/// What the steps so far, or an export, came to. It closes when the model changes.
class SummaryPanel : public QWidget {
    Q_OBJECT

public:
    explicit SummaryPanel(Document& document);

    bool isBusy() const { return worker_.isBusy(); }

private:
    void summarise(const LastAction& lastAction);

    Document& document_;
    QLabel* headline_ = new QLabel;
    std::array<PageView*, 3> columns_;
    /// What the links lead to.
    std::vector<MatchKey> places_;
    Worker worker_;
};

} // namespace fuselens::ui
