// The right part of the window: the graph above the drawer. It decides how much room each gets, and when the chosen
// match comes to the front of the drawer.
#pragma once

#include "ui/panels/drawer.h"
#include "ui/panels/optimize_panel.h"
#include "ui/panels/rule_editor.h"
#include "ui/panels/run_panel.h"
#include "ui/panels/shrink_panel.h"
#include "ui/panels/stage.h"

namespace fuselens::ui {

class Workspace : public QWidget {
    Q_OBJECT

public:
    Workspace(Document& document, RuleFiles& ruleFiles);

    Stage& stage() { return *stage_; }
    RunPanel& run() { return *run_; }
    OptimizePanel& optimize() { return *optimize_; }
    ShrinkPanel& shrink() { return *shrink_; }
    RuleEditor& rules() { return *rules_; }
    /// Puts a bar above the graph.
    void addBar(QWidget* bar);

protected:
    bool event(QEvent* event) override;

private:
    void followSelection(const SelectedItems& picked);
    void shareRoom();

    Stage* stage_;
    OptimizePanel* optimize_;
    RunPanel* run_;
    ShrinkPanel* shrink_;
    RuleEditor* rules_;
    Drawer* drawer_ = nullptr;
    QWidget* bar_ = nullptr;
    /// The selection is announced again with each snapshot, which must not turn the page.
    SelectedItems followed_;
    bool isSnapshotNew_ = false;
};

} // namespace fuselens::ui
