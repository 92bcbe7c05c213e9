#include "ui/panels/workspace.h"

#include "ui/panels/summary_panel.h"

#include <QEvent>
#include <QVBoxLayout>

#include <algorithm>

namespace fuselens::ui {

Workspace::Workspace(Document& document, RuleFiles& ruleFiles)
    : stage_(new Stage(document)), optimize_(new OptimizePanel(document, stage_->graph())),
      run_(new RunPanel(document, stage_->graph())), shrink_(new ShrinkPanel(document, stage_->graph())),
      rules_(new RuleEditor(document, ruleFiles)) {
    auto* summary = new SummaryPanel(document, stage_->graph());
    drawer_ = new Drawer({{"Match", &stage_->matchBar(), [&document] { document.selection().set({}); }, true},
                          {"Optimize", optimize_, [this] { optimize_->dismiss(); }},
                          {"Rule", rules_},
                          {"Run", run_, [this] { run_->dismiss(); }},
                          {"Shrink", shrink_, [this] { shrink_->dismiss(); }},
                          {"Summary", summary, [summary] { summary->dismiss(); }}});
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins({});
    column->setSpacing(0);
    // The drawer adapts to the window, and must not keep that from shrinking.
    column->setSizeConstraint(QLayout::SetNoConstraint);
    setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
    column->addWidget(stage_, 1);
    column->addWidget(drawer_);

    const auto focusGraph = [this] { stage_->canvas().setFocus(); };
    connect(drawer_, &Drawer::focusReleased, this, focusGraph);
    connect(rules_, &RuleEditor::focusReleased, this, focusGraph);
    connect(rules_, &RuleEditor::wanted, this, [this] { drawer_->bringToFront(rules_); });
    for (const Panel* panel : std::initializer_list<Panel*>{optimize_, run_, shrink_, summary})
        connect(panel, &Panel::wanted, this, [this, panel] { drawer_->bringToFront(panel); });
    connect(&document, &Document::snapshotChanged, this, [this] { isSnapshotNew_ = true; });
    connect(&document.selection(), &Selection::changed, this,
            [this, &document] { followSelection(document.selection().items()); });
}

void Workspace::addBar(QWidget* bar) {
    qobject_cast<QVBoxLayout*>(layout())->insertWidget(0, bar_ = bar);
}

void Workspace::followSelection(const SelectedItems& picked) {
    // Someone who is writing a rule, or looking at the nodes that a page has coloured, stays on that page.
    const bool isWriting = rules_->isVisible() && rules_->isEditable();
    const bool isInspecting = stage_->graph().overlay().heat && (picked.findings.empty() || !picked.group.empty());
    const bool isSame = std::exchange(followed_, picked) == picked;
    const bool isRepeated = std::exchange(isSnapshotNew_, false) && isSame;
    if (!isWriting && !isInspecting && !isRepeated)
        drawer_->bringToFront(&stage_->matchBar());
}

bool Workspace::event(QEvent* event) {
    if (event->type() == QEvent::Resize || event->type() == QEvent::LayoutRequest)
        shareRoom();
    return QWidget::event(event);
}

/// The graph keeps half of the window's height.
void Workspace::shareRoom() {
    constexpr int least = 120;
    constexpr int most = 300;
    const int aboveGraph = bar_ && !bar_->isHidden() ? bar_->sizeHint().height() : 0;
    drawer_->setRoom(std::clamp(height() - aboveGraph - (window()->height() + 1) / 2, least, most));
}

} // namespace fuselens::ui
