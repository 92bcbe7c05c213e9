#include "ui/window/commands.h"

#include "ui/dialogs/dialogs.h"
#include "ui/dialogs/run_dialog.h"
#include "ui/panels/profile_panel.h"
#include "ui/panels/properties.h"
#include "ui/panels/search_bar.h"
#include "ui/panels/welcome.h"
#include "ui/text.h"
#include "ui/window/main_window.h"

#include <QAction>
#include <QActionGroup>
#include <QApplication>
#include <QComboBox>
#include <QKeySequence>
#include <QLabel>
#include <QMenu>
#include <QMenuBar>
#include <QToolBar>

#include <algorithm>

namespace fuselens::ui {

Commands::Commands(MainWindow& window, Files& files, const Panels& panels)
    : window_(window), document_(window.document()), files_(files), panels_(panels),
      tools_(window.addToolBar("Tools")) {
    tools_->setMovable(false);
    tools_->toggleViewAction()->setVisible(false);
    addFileMenu();
    addEditMenu();
    addViewMenu();
    addGoMenu();
    addFuseMenu();
    addCheckMenu();
    tools_->addWidget(&panels.search);
    window.menuBar()->addMenu("&Help")->addAction("&About", this, [this] {
        showMessage(&window_, QMessageBox::NoIcon, "Fuselens " FUSELENS_VERSION "\nInspect and fuse ONNX graphs.");
    });
    connect(&document_, &Document::busyChanged, this, &Commands::update);
    connect(&document_.selection(), &Selection::changed, this, &Commands::update);
    connect(&panels.search, &SearchBar::hitsChanged, this, &Commands::update);
    update();
}

QAction* Commands::add(QMenu* menu, const QString& text, const QKeySequence& keys, const std::function<void()>& action,
                       const Test& isUsable) {
    QAction* entry = menu->addAction(text, keys, this, action);
    updates_.emplace_back([=, this] { entry->setEnabled(document_.snapshot() && (!isUsable || isUsable())); });
    return entry;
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
    menu->addAction("&New window", QKeySequence::New, [] { MainWindow::another(); });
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
    addChoice(menu, "&Weights in exports", {"&As in the source", "&Inside the model", "&Beside the model"}, 0,
              [this](int index) { files_.exportChoices.weights = static_cast<Weights>(index); });
    addChoice(menu, "Chec&k in exports", {"The &whole model", "Just the &matches"}, 0,
              [this](int index) { files_.exportChoices.runsModel = index == 0; });
    panels_.graph.addAction(
        add(menu, "E&xport selection…", QKeySequence("Ctrl+Shift+S"), [this] { files_.exportSelection(); }, hasNodes_));
    add(
        menu, "Export &picture…", QKeySequence("Ctrl+P"),
        [this] { files_.exportPicture(panels_.graph.marks(), false); }, isIdle_);
    panels_.graph.addAction(add(
        menu, "Export p&icture of selection…", QKeySequence("Ctrl+Shift+P"),
        [this] { files_.exportPicture(panels_.graph.marks(), true); }, hasNodes_));
    menu->addSeparator();
    const Test hasHistory = [this] { return isIdle_() && document_.history().canUndo(); };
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
    add(menu, "&Search", QKeySequence::Find, [this] { panels_.search.begin(); });
    const Test hasHits = [this] { return panels_.search.hasHits(); };
    add(menu, "Next &hit", Qt::Key_F3, [this] { panels_.search.step(1); }, hasHits);
    add(menu, "&Previous hit", QKeySequence("Shift+F3"), [this] { panels_.search.step(-1); }, hasHits);
    add(menu, "Select &nothing", Qt::Key_Escape, [this] {
        document_.selection().set({});
        panels_.graph.setFocus();
    });
    tools_->addSeparator();
    tools_->addActions({undo, redo});
}

void Commands::addFuseMenu() {
    QMenu* menu = window_.menuBar()->addMenu("F&use");
    const Test hasFindings = [this] { return !document_.snapshot()->survey.listed().empty(); };
    add(menu, "&Next match", Qt::Key_F8, [this] { chooseNext(1); }, hasFindings);
    add(menu, "&Previous match", QKeySequence("Shift+F8"), [this] { chooseNext(-1); }, hasFindings);
    QAction* why = add(
        menu, "&Why not here?", QKeySequence("Ctrl+/"), [this] { panels_.properties.askWhyNotHere(); },
        [this] { return static_cast<bool>(document_.selection().items().node); });
    menu->addSeparator();
    QAction* apply = add(
        menu, "&Apply", QKeySequence("Ctrl+Return"), [this] { document_.apply(document_.selection().applicable()); },
        [this] { return isIdle_() && !document_.selection().applicable().empty(); });
    QAction* all = add(
        menu, "Apply a&ll", QKeySequence("Ctrl+Shift+Return"),
        [this] { document_.perform(steps::ApplyAll{withoutAssumptions(document_.fusions())}); },
        [this] {
            return isIdle_() && std::ranges::any_of(document_.snapshot()->survey.groups(), [](const auto& group) {
                       return group.front()->kind == Finding::Kind::Applicable &&
                              group.front()->key.fusion->assumes.empty();
                   });
        });
    const auto addException = [&](const QString& text, const char* keys, bool isExcepted) {
        return add(
            menu, text, QKeySequence(keys), [this] { document_.toggleException(*document_.selection().match()); },
            [=, this] {
                const Finding* match = document_.selection().match();
                return isIdle_() && match && (match->kind == Finding::Kind::Excepted) == isExcepted;
            });
    };
    QAction* never = addException("Never &here", "Ctrl+E", false);
    QAction* allow = addException("Allow a&gain", "Ctrl+Shift+E", true);
    panels_.graph.insertActions(panels_.graph.actions().front(), {apply, never, allow, why});
    panels_.list.addActions({apply, never, allow});
    menu->addSeparator();
    tools_->addSeparator();
    addTargetChoice(menu);
    tools_->addSeparator();
    tools_->addAction(all);
}

void Commands::addTargetChoice(QMenu* menu) {
    auto* box = new QComboBox;
    box->setAccessibleName("Target");
    QMenu* targets = menu->addMenu("&Target");
    const auto choose = [this](const std::string& target) {
        if (target != document_.snapshot()->revision.target)
            document_.perform(steps::SetTarget{target});
    };
    std::vector<std::string> names;
    for (const TargetPtr& target : document_.session().registry().targets()) {
        const std::string name = names.emplace_back(target->name);
        box->addItem(qt(name));
        add(targets, qt(name), {}, [=] { choose(name); }, isIdle_)->setCheckable(true);
    }
    connect(box, &QComboBox::activated, this, [=](int index) { choose(names.at(index)); });
    connect(targets, &QMenu::triggered, this, &Commands::update);
    QAction* keep = add(
        menu, "&Keep opset", {},
        [this] { document_.perform(steps::KeepOpset{!document_.snapshot()->revision.keepOpset}); }, isIdle_);
    keep->setCheckable(true);
    keep->setToolTip("Leave out the matches that need a newer opset");
    tools_->addWidget(new QLabel(" Target "));
    tools_->addWidget(box);
    tools_->addAction(keep);
    updates_.emplace_back([=, this] {
        box->setEnabled(keep->isEnabled());
        if (document_.isBusy())
            return;
        const Revision& settings = document_.session().revision();
        box->setCurrentText(qt(settings.target));
        for (const auto [target, action] : std::views::zip(names, targets->actions()))
            action->setChecked(target == settings.target);
        keep->setChecked(settings.keepOpset);
    });
}

void Commands::addCheckMenu() {
    QMenu* menu = window_.menuBar()->addMenu("&Check");
    QAction* verify =
        add(menu, "&Verify…", QKeySequence("Ctrl+R"), [this] { askToVerify(document_, &window_); }, isIdle_);
    QAction* profile = add(menu, "&Profile…", QKeySequence("Ctrl+T"), [this] { panels_.profile.ask(); }, isIdle_);
    QAction* compare = add(
        menu, "Compare before and &after", QKeySequence("Ctrl+D"), [this] { files_.compareWithOriginal(); },
        [this] { return isIdle_() && document_.history().canUndo(); });
    compare->setIconText("Compare");
    add(menu, "Compare with a &file…", QKeySequence("Ctrl+Shift+D"), [this] { files_.compareWithFile(); }, isIdle_);
    tools_->addActions({verify, profile, compare});
}

void Commands::chooseNext(int direction) {
    const Survey& survey = document_.snapshot()->survey;
    const Finding* chosen = document_.selection().finding();
    const auto count = std::ssize(survey.listed());
    const auto current = chosen ? static_cast<std::ptrdiff_t>(survey.indexOf(*chosen)) : std::min(0, -direction);
    document_.goTo({{survey.listed()[(current + direction + count) % count]->key}});
}

} // namespace fuselens::ui
