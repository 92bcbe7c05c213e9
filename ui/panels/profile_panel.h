#pragma once

#include "ui/panels/graph_view.h"
#include "ui/panels/time_table.h"

#include <QComboBox>
#include <QLabel>
#include <QTreeView>

namespace fuselens::ui {

Heat heatOf(const Profile& profile);

/// Shows latency before and after, and where the time goes. It closes when the model changes.
class ProfilePanel : public QWidget {
    Q_OBJECT

public:
    ProfilePanel(Document& document, GraphView& graph);

    /// Asks for sizes and inputs, then runs the model.
    void ask();

private:
    /// Null closes the panel.
    void setProfile(std::shared_ptr<const Profile> profile);
    void regroup();

    Document& document_;
    GraphView& graph_;
    QLabel* summary_;
    QComboBox* grouping_;
    QTreeView* view_;
    std::shared_ptr<const Profile> profile_;
    TimeTable table_;
    int edition_ = 0;
    Worker worker_;
};

} // namespace fuselens::ui
