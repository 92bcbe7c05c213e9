// Shows the latency before and after, and where the time goes.
#pragma once

#include "ui/panels/panel.h"
#include "ui/panels/time_table.h"

#include <QComboBox>
#include <QLabel>

namespace fuselens::ui {

class ProfilePanel : public Panel {
    Q_OBJECT

public:
    ProfilePanel(Document& document, GraphView& graph);

    /// Asks for sizes and inputs, then runs the model.
    void ask();

private:
    void regroup();

    QLabel* summary_ = new QLabel;
    QComboBox* grouping_ = new QComboBox;
    std::shared_ptr<const Profile> profile_;
    TimeTable table_;
};

} // namespace fuselens::ui
