#include "ui/window/commands.h"

#include "ui/canvas/icons.h"
#include "ui/canvas/text.h"
#include "ui/dialogs/command_lists.h"
#include "ui/dialogs/dialogs.h"
#include "ui/panels/search_bar.h"
#include "ui/panels/stage.h"
#include "ui/panels/welcome.h"
#include "ui/window/main_window.h"

#include <QActionGroup>
#include <QApplication>
#include <QClipboard>
#include <QMenuBar>
#include <QToolBar>
#include <QToolButton>

namespace fuselens::ui {

Commands::Commands(MainWindow& window, Files& files, const Panels& panels)
    : window_(window), document_(window.document()), files_(files), panels_(panels), graph_(panels.stage.graph()) {
    addFileMenu();
    addEditMenu();
    addViewMenu();
    addGoMenu();
    addModelMenu();
    addFuseMenu();
    addCheckMenu();
    addHelpMenu();
    fillToolBar();
    connect(&document_, &Document::busyChanged, this, &Commands::update);
    connect(&selection_, &Selection::changed, this, &Commands::update);
    connect(&panels.search, &SearchBar::hitsChanged, this, &Commands::update);
    update();
}

QAction* Commands::add(QMenu* menu, const QString& text, const QKeySequence& keys, const std::function<void()>& action,
                       const Condition& isUsable) {
    QAction* entry = menu->addAction(text, keys, this, action);
    updates_.emplace_back([=, this] { entry->setEnabled(document_.snapshot() && (!isUsable || isUsable())); });
    return entry;
}

QAction* Commands::withIcon(const QString& icon, QAction* entry) {
    entry->setIcon(iconNamed(icon));
    if (!entry->shortcut().isEmpty())
        entry->setToolTip(entry->toolTip() + " (" + entry->shortcut().toString(QKeySequence::NativeText) + ")");
    return tools_[icon] = entry;
}

void Commands::addChoice(QMenu* menu, const QString& title, const QStringList& entries, int chosen,
                         const std::function<void(int)>& choose) {
    QMenu* submenu = menu->addMenu(title);
    auto* group = new QActionGroup(submenu);
    for (int index = 0; index < entries.size(); ++index) {
        QAction* entry = group->addAction(submenu->addAction(entries[index], [=] { choose(index); }));
        entry->setCheckable(true);
        entry->setChecked(index == chosen);
    }
}

void Commands::update() {
    for (const auto& updateOne : updates_)
        updateOne();
}

void Commands::addFileMenu() {
    QMenu* menu = window_.menuBar()->addMenu("&File");
    menu->addAction("&New window", QKeySequence::New, [] { MainWindow::openNew(); });
    withIcon("open", menu->addAction("&Open…", QKeySequence::Open, this, [this] { files_.chooseAndOpen(); }));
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
    withIcon("export", add(menu, "&Export…", QKeySequence::Save, [this] { files_.exportModel(); }, isIdle_));
    add(menu, "Save repor&t…", {}, [this] { files_.saveReport(); }, isIdle_);
    QAction* part =
        add(menu, "E&xport selection…", QKeySequence("Ctrl+Shift+S"), [this] { files_.exportSelection(); }, hasNodes_);
    graph_.addAction(withKeywords("cut extract subgraph", part));
    add(
        menu, "Export &picture…", QKeySequence("Ctrl+P"),
        [this] {
            if (const auto preview = panels_.stage.preview())
                files_.exportPicture(preview);
            else
                files_.exportPicture(graph_.marks(), false);
        },
        isIdle_);
    graph_.addAction(add(
        menu, "Export p&icture of selection…", QKeySequence("Ctrl+Shift+P"),
        [this] { files_.exportPicture(graph_.marks(), true); }, hasNodes_));
    menu->addSeparator();
    const Condition hasHistory = [this] { return isIdle_() && document_.history().canUndo(); };
    recipeActions_ = {add(
                          menu, "Sa&ve recipe…", {}, [this] { files_.saveRecipe(); }, hasHistory),
                      add(
                          menu, "Rep&lay recipe…", {}, [this] { files_.replayRecipe(); }, isIdle_),
                      add(menu, "&Copy command", {}, [this] { files_.copyCommand(); }, hasHistory)};
    recipeActions_[1]->setIconText("Replay");
    menu->addSeparator();
    menu->addAction("Close win&dow", QKeySequence("Ctrl+W"), &window_, &QWidget::close);
    menu->addAction("&Quit", QKeySequence("Ctrl+Q"), &QApplication::closeAllWindows);
}

void Commands::addEditMenu() {
    QMenu* menu = window_.menuBar()->addMenu("&Edit");
    QUndoStack* history = &document_.history();
    QAction* undo = add(
        menu, "&Undo", QKeySequence::Undo, [=] { history->undo(); },
        [=, this] { return history->canUndo() && !document_.jobs().isRunning(); });
    QAction* redo = add(
        menu, "&Redo", {}, [=] { history->redo(); },
        [=, this] { return history->canRedo() && !document_.jobs().isRunning(); });
    redo->setShortcuts({QKeySequence("Ctrl+Shift+Z"), QKeySequence("Ctrl+Y")});
    connect(history, &QUndoStack::indexChanged, this, &Commands::update);
    menu->addSeparator();
    QAction* copy = add(
        menu, "&Copy name", QKeySequence::Copy, [this] { copyName(); },
        [this] { return hasNodes_() || selection_.items().value; });
    graph_.addAction(copy);
    add(menu, "&Search", QKeySequence::Find, [this] { panels_.search.begin(); });
    const Condition hasHits = [this] { return panels_.search.hasHits(); };
    add(menu, "Next &hit", Qt::Key_F3, [this] { panels_.search.step(1); }, hasHits);
    add(menu, "&Previous hit", QKeySequence("Shift+F3"), [this] { panels_.search.step(-1); }, hasHits);
    add(menu, "Select &nothing", Qt::Key_Escape, [this] {
        selection_.set({});
        graph_.setFocus();
    });
    withIcon("undo", undo);
    withIcon("redo", redo);
}

void Commands::copyName() {
    const SelectedItems& picked = selection_.items();
    const Model& model = document_.model();
    QStringList names;
    if (picked.value)
        names.append(qt(model[picked.value].name));
    else
        for (const NodeId id : selection_.nodes())
            names.append(
                qt(model[id].name.empty() && model[id].output(0) ? model[model[id].output(0)].name : model[id].name));
    QGuiApplication::clipboard()->setText(names.join('\n'));
    emit document_.noted("Copied " +
                         (names.size() == 1 ? plain(names.front().toStdString()) : qt(counted(names.size(), "name"))));
}

void Commands::addHelpMenu() {
    QMenu* menu = window_.menuBar()->addMenu("&Help");
    withIcon("commands",
             menu->addAction("Find a &command…", QKeySequence("Ctrl+K"), this, [this] { openPalette(window_); }));
    menu->addAction("&Keys", Qt::Key_F1, this, [this] { listKeys(window_); });
    menu->addAction("&About", this, [this] {
        showMessage(&window_, QMessageBox::NoIcon, "Fuselens " FUSELENS_VERSION "\nInspect and optimize ONNX graphs.");
    });
}

void Commands::fillToolBar() {
    QToolBar* bar = window_.addToolBar("Tools");
    bar->setMovable(false);
    bar->setIconSize({20, 20});
    bar->toggleViewAction()->setVisible(false);
    const auto addTools = [&](std::initializer_list<const char*> icons, Qt::ToolButtonStyle style) {
        for (const char* icon : icons) {
            bar->addAction(tools_.at(icon));
            auto* button = qobject_cast<QToolButton*>(bar->widgetForAction(tools_.at(icon)));
            button->setToolButtonStyle(style);
            button->setPopupMode(QToolButton::InstantPopup);
        }
        bar->addSeparator();
    };
    addTools({"optimize"}, Qt::ToolButtonTextBesideIcon);
    addTools({"open", "undo", "redo"}, Qt::ToolButtonIconOnly);
    bar->addWidget(target_);
    bar->addWidget(runtime_);
    bar->addAction(keepOpset_);
    addTools({"apply-all", "make"}, Qt::ToolButtonTextBesideIcon);
    addTools({"run", "compare"}, Qt::ToolButtonTextBesideIcon);
    addTools({"overview", "fit", "details", "commands"}, Qt::ToolButtonIconOnly);
    bar->addWidget(&panels_.search);
}

} // namespace fuselens::ui
