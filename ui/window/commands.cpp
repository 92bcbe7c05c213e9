#include "ui/window/commands.h"

#include "core/fusions/catalogue.h"
#include "ui/canvas/canvas.h"
#include "ui/panels/properties.h"
#include "ui/panels/welcome.h"
#include "ui/text.h"
#include "ui/window/dialogs.h"
#include "ui/window/verify_dialog.h"

#include <QComboBox>
#include <QLabel>
#include <QMainWindow>
#include <QMenuBar>
#include <QToolBar>

namespace fuselens::ui {

Commands::Commands(QMainWindow& window, Document& document, Files& files, Canvas& canvas, Properties& properties)
    : window_(window), document_(document), files_(files), tools_(window.addToolBar("Tools")) {
    tools_->setMovable(false);
    tools_->toggleViewAction()->setVisible(false);
    addFileMenu();
    addEditMenu();
    addFuseMenu(properties);
    addViewMenu(canvas);
    addGraphChoice();
    window.menuBar()->addMenu("&Help")->addAction("&About", this, [this] {
        showMessage(&window_, QMessageBox::NoIcon, "Fuselens " FUSELENS_VERSION "\nInspect and fuse ONNX graphs.");
    });
    for (const auto signal : {&Document::busyChanged, &Document::selectionChanged})
        connect(&document, signal, this, &Commands::update);
    update();
}

QAction* Commands::add(QMenu* menu, const QString& text, const QKeySequence& keys, const std::function<void()>& action,
                       const Test& isUsable) {
    QAction* entry = menu->addAction(text, keys, this, action);
    updates_.emplace_back([=, this] { entry->setEnabled(document_.snapshot() && (!isUsable || isUsable())); });
    return entry;
}

void Commands::update() {
    for (const auto& updateOne : updates_)
        updateOne();
}

void Commands::addFileMenu() {
    QMenu* menu = window_.menuBar()->addMenu("&File");
    open_ = menu->addAction("&Open…", QKeySequence::Open, this, [this] { files_.chooseAndOpen(); });
    QMenu* recent = menu->addMenu("Open &recent");
    connect(menu, &QMenu::aboutToShow, this, [=, this] {
        recent->clear();
        for (const QString& path : Files::recent())
            recent->addAction(literal(path.toStdString()), this, [=, this] { files_.open(path); });
        recent->setDisabled(recent->isEmpty());
    });
    QMenu* sampleMenu = menu->addMenu("Open &sample");
    for (const Sample& sample : samples)
        sampleMenu->addAction(sample.title, this, [this, &sample] { files_.open(sample.unpack()); });
    menu->addSeparator();
    tools_->addActions({open_, add(menu, "&Export…", QKeySequence::Save, [this] { files_.exportModel(); }, isIdle_)});
    add(menu, "Export &picture…", {}, [this] { files_.exportPicture(); }, isIdle_);
    menu->addSeparator();
    const Test hasHistory = [this] { return isIdle_() && document_.history().canUndo(); };
    recipeActions_ = {add(
                          menu, "Sa&ve recipe…", {}, [this] { files_.saveRecipe(); }, hasHistory),
                      add(
                          menu, "Rep&lay recipe…", {}, [this] { files_.replayRecipe(); }, isIdle_),
                      add(menu, "&Copy command", {}, [this] { files_.copyCommand(); }, hasHistory)};
    recipeActions_[1]->setIconText("Replay");
    menu->addSeparator();
    menu->addAction("&Quit", QKeySequence("Ctrl+Q"), &window_, &QWidget::close);
}

void Commands::addEditMenu() {
    QMenu* menu = window_.menuBar()->addMenu("&Edit");
    QUndoStack* history = &document_.history();
    QAction* undo = add(
        menu, "&Undo", QKeySequence::Undo, [=] { history->undo(); },
        [=, this] { return history->canUndo() && !document_.isEditing(); });
    QAction* redo = add(
        menu, "&Redo", {}, [=] { history->redo(); },
        [=, this] { return history->canRedo() && !document_.isEditing(); });
    redo->setShortcuts({QKeySequence("Ctrl+Shift+Z"), QKeySequence("Ctrl+Y")});
    connect(history, &QUndoStack::indexChanged, this, &Commands::update);
    add(menu, "Select &nothing", Qt::Key_Escape, [this] { document_.select({}); });
    tools_->addSeparator();
    tools_->addActions({undo, redo});
}

void Commands::addFuseMenu(Properties& properties) {
    QMenu* menu = window_.menuBar()->addMenu("F&use");
    const Test hasFindings = [this] { return !document_.snapshot()->findings.empty(); };
    add(menu, "&Next match", Qt::Key_F8, [this] { chooseNext(1); }, hasFindings);
    add(menu, "&Previous match", QKeySequence("Shift+F8"), [this] { chooseNext(-1); }, hasFindings);
    add(
        menu, "&Why not here?", QKeySequence("Ctrl+/"), [&properties] { properties.askWhyNotHere(); },
        [this] { return static_cast<bool>(document_.selection().node); });
    menu->addSeparator();
    add(
        menu, "&Apply", QKeySequence("Ctrl+Return"), [this] { document_.apply(document_.applicableSelection()); },
        [this] { return isIdle_() && !document_.applicableSelection().empty(); });
    QAction* all = add(
        menu, "Apply a&ll", QKeySequence("Ctrl+Shift+Return"),
        [this] { document_.perform(steps::ApplyAll{withoutAssumptions(document_.fusions())}); },
        [this] {
            return isIdle_() && std::ranges::any_of(document_.snapshot()->findings, [](const Finding& finding) {
                       return finding.kind == Finding::Kind::Applicable && finding.key.fusion->assumes.empty();
                   });
        });
    QAction* verify = add(
        menu, "&Verify…", QKeySequence("Ctrl+R"), [this] { (new VerifyDialog(document_, &window_))->open(); }, isIdle_);
    menu->addSeparator();
    tools_->addSeparator();
    addTargetChoice(menu);
    tools_->addSeparator();
    tools_->addActions({all, verify});
}

void Commands::addTargetChoice(QMenu* menu) {
    auto* box = new QComboBox;
    box->setAccessibleName("Target");
    QMenu* targets = menu->addMenu("&Target");
    const auto choose = [this](Target target) {
        if (target != document_.snapshot()->work.target)
            document_.perform(steps::SetTarget{target});
    };
    for (const Target target : allTargets) {
        box->addItem(qt(nameOf(target)));
        add(targets, qt(nameOf(target)), {}, [=] { choose(target); }, isIdle_)->setCheckable(true);
    }
    connect(box, &QComboBox::activated, this, [=](int index) { choose(allTargets.at(index)); });
    connect(targets, &QMenu::triggered, this, &Commands::update);
    QAction* keep = add(
        menu, "&Keep opset", {}, [this] { document_.perform(steps::KeepOpset{!document_.snapshot()->work.keepOpset}); },
        isIdle_);
    keep->setCheckable(true);
    keep->setToolTip("Leave out the matches that need a newer opset");
    tools_->addWidget(new QLabel(" Target "));
    tools_->addWidget(box);
    tools_->addAction(keep);
    updates_.emplace_back([=, this] {
        box->setEnabled(keep->isEnabled());
        if (document_.isBusy())
            return;
        const Workpiece settings = document_.snapshot() ? document_.snapshot()->work : Workpiece();
        box->setCurrentIndex(static_cast<int>(settings.target));
        for (const auto [target, action] : std::views::zip(allTargets, targets->actions()))
            action->setChecked(target == settings.target);
        keep->setChecked(settings.keepOpset);
    });
}

void Commands::addViewMenu(Canvas& canvas) {
    QMenu* menu = window_.menuBar()->addMenu("&View");
    add(menu, "Zoom &in", {}, [&canvas] {
        canvas.zoomBy(1.25);
    })->setShortcuts({QKeySequence::ZoomIn, QKeySequence("Ctrl+=")});
    add(menu, "Zoom &out", QKeySequence::ZoomOut, [&canvas] { canvas.zoomBy(0.8); });
    add(menu, "&Actual size", QKeySequence("Ctrl+0"), [&canvas] { canvas.zoomBy(1 / canvas.zoom()); });
    add(menu, "&Whole graph", QKeySequence("Ctrl+9"), [&canvas] { canvas.fit(); });
    add(
        menu, "&Main graph", QKeySequence("Alt+Up"), [this] { document_.showGraph(Model::mainGraph); },
        [this] { return document_.snapshot()->graph != Model::mainGraph; });
}

void Commands::addGraphChoice() {
    auto* box = new QComboBox;
    box->setAccessibleName("Shown graph");
    box->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    box->setMinimumContentsLength(30);
    QAction* slot = tools_->addWidget(box);
    slot->setVisible(false);
    connect(box, &QComboBox::activated, this,
            [this](int index) { document_.showGraph({static_cast<std::uint32_t>(index)}); });
    connect(&document_, &Document::snapshotChanged, this,
            [=, this] { box->setCurrentIndex(static_cast<int>(document_.snapshot()->graph.index)); });
    connect(&document_, &Document::opened, this, [=, this] {
        box->clear();
        for (const GraphId graph : document_.model().graphs())
            box->addItem(qt(document_.model().label(graph)));
        slot->setVisible(box->count() > 1);
    });
}

void Commands::chooseNext(int direction) {
    const std::vector<Finding>& findings = document_.snapshot()->findings;
    const std::set<MatchKey>& chosen = document_.selection().findings;
    const auto count = std::ssize(findings);
    const auto current =
        chosen.empty() ? std::min(0, -direction) : document_.snapshot()->find(*chosen.begin()) - findings.data();
    document_.goTo({{findings[(current + direction + count) % count].key}});
}

} // namespace fuselens::ui
