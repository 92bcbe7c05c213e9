// Defines the menus that change or check the model: Model, Fuse and Check.
#include "ui/canvas/text.h"
#include "ui/dialogs/command_lists.h"
#include "ui/dialogs/edit_dialog.h"
#include "ui/panels/optimize_panel.h"
#include "ui/panels/properties.h"
#include "ui/panels/rule_editor.h"
#include "ui/panels/run_panel.h"
#include "ui/panels/shrink_panel.h"
#include "ui/panels/stage.h"
#include "ui/panels/support_panel.h"
#include "ui/window/commands.h"
#include "ui/window/main_window.h"

#include <QMenuBar>

#include <algorithm>

namespace fuselens::ui {

void Commands::addModelMenu() {
    QMenu* menu = window_.menuBar()->addMenu("&Model");
    auto* context = new QMenu("Edit", &window_);
    for (const EditCommand& command : editCommands()) {
        const bool isOfSelection = command.subject == EditCommand::Subject::Selection;
        const auto picked = [=, this]() -> const SelectedItems& {
            static const SelectedItems nothing;
            return isOfSelection ? selection_.items() : nothing;
        };
        if (isOfSelection && context->isEmpty())
            menu->addSeparator();
        QAction* entry = add(
            menu, command.text, QKeySequence(command.keys),
            [=, this] { new EditDialog(document_, command.form(document_.model(), picked()), &window_); },
            [=, this] { return isIdle_() && command.isUsable(document_.model(), picked()); });
        withKeywords(command.keywords, entry);
        if (isOfSelection)
            context->addAction(entry);
    }
    menu->addSeparator();
    QAction* shrink =
        add(menu, "Shrink in si&ze…", QKeySequence("Ctrl+Shift+L"), [this] { panels_.shrink.ask(); }, isIdle_);
    context->addAction(
        withKeywords("quantize quantise quantization int8 int4 fp16 float16 half precision compress", shrink));
    graph_.addAction(context->menuAction());
    connect(&graph_, &GraphView::rewired, this, [this](Use use, ValueId value) {
        if (isIdle_())
            new EditDialog(document_, rewiringForm(document_.model(), use, value), &window_);
    });
}

void Commands::addFuseMenu() {
    QMenu* menu = window_.menuBar()->addMenu("F&use");
    withIcon("optimize",
             withKeywords(
                 "optimise fastest speed budget",
                 add(menu, "Optimi&ze…", QKeySequence("Ctrl+Shift+O"), [this] { panels_.optimize.ask(); }, isIdle_)));
    menu->addSeparator();
    const Condition hasFindings = [this] { return !document_.snapshot()->survey.listed().empty(); };
    add(
        menu, "&Next match", {}, [this] { navigation_.goToNext(1); }, hasFindings)
        ->setShortcuts({Qt::Key_N, Qt::Key_F8});
    add(
        menu, "&Previous match", {}, [this] { navigation_.goToNext(-1); }, hasFindings)
        ->setShortcuts({Qt::Key_P, QKeySequence("Shift+F8")});
    add(
        menu, "&Before and after", Qt::Key_B, [this] { panels_.stage.setComparing(!panels_.stage.isComparing()); },
        [this] { return panels_.stage.canCompare(); });
    QAction* why = add(
        menu, "&Why not here?", QKeySequence("Ctrl+/"), [this] { panels_.properties.askWhyNotHere(); },
        [this] { return static_cast<bool>(selection_.items().node); });
    menu->addSeparator();
    using enum Editor::Then;
    const auto addApply = [&](const QString& text, const char* keys, Editor::Then then) {
        return add(
            menu, text, QKeySequence(keys), [=, this] { editor_.apply(selection_.applicable(), then); },
            [this] { return isIdle_() && !selection_.applicable().empty(); });
    };
    QAction* apply = addApply("&Apply", "Ctrl+Return", Stay);
    addApply("Apply and g&o on", "A", GoOn);
    QAction* all = add(
        menu, "Apply a&ll", QKeySequence("Ctrl+Shift+Return"), [this] { editor_.applyAll(); },
        [this] {
            return isIdle_() && std::ranges::any_of(document_.snapshot()->survey.groups(), [](const auto& group) {
                       return group.front()->kind == Finding::Kind::Applicable &&
                              group.front()->key.fusion->assumes.empty();
                   });
        });
    withKeywords("simplify clean", add(menu, "Tid&y up", {}, [this] { editor_.tidy(); }, isIdle_));
    const auto addExclusion = [&](const QString& text, const char* keys, bool isExcepted, Editor::Then then) {
        return add(
            menu, text, QKeySequence(keys), [=, this] { editor_.toggleExclusion(*selection_.match(), then); },
            [=, this] {
                const Finding* match = selection_.match();
                return isIdle_() && match && (match->kind == Finding::Kind::Excepted) == isExcepted;
            });
    };
    QAction* never = addExclusion("Never &here", "Ctrl+E", false, Stay);
    addExclusion("Never here, and go on", "X", false, GoOn);
    QAction* allow = addExclusion("Allow a&gain", "Ctrl+Shift+E", true, Stay);
    add(
        menu, "&Summary", {}, [this] { document_.summarise({.exported = document_.exporter().lastExport()}); },
        isIdle_);
    graph_.insertActions(graph_.actions().front(), {apply, never, allow, why});
    panels_.list.addActions({apply, never, allow});
    menu->addSeparator();
    addRuleEntries(menu);
    menu->addSeparator();
    addTargetChoice(menu);
    withIcon("apply-all", all);
}

void Commands::addRuleEntries(QMenu* menu) {
    QAction* make =
        add(menu, "&Make fusion…", QKeySequence("Ctrl+G"), [this] { panels_.rules.makeFromSelection(); }, hasNodes_);
    QAction* show = add(
        menu, "Show the &rule", Qt::Key_R, [this] { emit document_.ruleRequested(selection_.fusionName()); },
        [this] { return selection_.hasRule(); });
    add(menu, "Wr&ite a rule…", {}, [this] { panels_.rules.writeNew(); }, isIdle_);
    add(menu, "Loa&d rules…", QKeySequence("Ctrl+L"), [this] { files_.chooseRules(); }, isIdle_);
    withIcon("make", make);
    graph_.addActions({make, show});
    panels_.list.addAction(show);
}

void Commands::addTargetChoice(QMenu* menu) {
    target_->setAccessibleName("Target");
    target_->setToolTip("The runtime to fuse for, and to check the support of");
    target_->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    QMenu* targets = menu->addMenu("&Target");
    const auto choose = [this](const std::string& target) {
        const Revision& now = document_.session().revision();
        if (const std::string name = now.registry->targetFor(*RuntimeChoice::current(), target); name != now.target)
            editor_.perform(steps::SetTarget{name});
    };
    for (const TargetPtr& target : Registry::builtIn()->targets()) {
        QAction* entry = add(targets, qt(target->name), {}, [=] { choose(target->name); }, isIdle_);
        entry->setCheckable(true);
    }
    QMenu* releases = targets->addMenu("&Release of ONNX Runtime");
    for (const std::string& release : Release::names())
        add(
            releases, qt(release), {},
            [=, this] { choose(document_.session().revision().targetEntry().baseName() + "@" + release); },
            [this] {
                const Target& now = document_.session().revision().targetEntry();
                return isIdle_() && now.usesOnnxRuntime() && now.ownText.empty();
            });
    add(targets, "From a &file…", {}, [this] { files_.chooseTarget(); }, isIdle_);
    connect(target_, &QComboBox::activated, this, [=, this](int index) {
        document_.jobs().whenIdle([=, name = target_->itemData(index).toString().toStdString()] { choose(name); });
    });
    connect(targets, &QMenu::triggered, this, &Commands::update);
    keepOpset_ = add(
        menu, "&Keep opset", {},
        [this] { editor_.perform(steps::KeepOpset{!document_.snapshot()->revision.keepOpset}); }, isIdle_);
    keepOpset_->setCheckable(true);
    keepOpset_->setToolTip("Leave out the matches that need a newer opset");
    updates_.emplace_back([=, this] {
        // The box stays enabled during a job, since disabling it would pass its focus on to the next widget.
        target_->setEnabled(document_.snapshot() != nullptr);
        if (!keepOpset_->isEnabled())
            return;
        const Revision& settings = document_.session().revision();
        std::vector<TargetPtr> known = settings.registry->targets();
        if (settings.targetEntry().release)
            known.push_back(settings.registry->target(settings.target));
        if (!std::ranges::equal(
                known, std::views::iota(0, target_->count()),
                [this](const TargetPtr& target, int index) { return qt(target->name) == target_->itemData(index); })) {
            target_->clear();
            for (const TargetPtr& target : known)
                target_->addItem(plain(target->name), qt(target->name));
        }
        target_->setCurrentIndex(target_->findData(qt(settings.target)));
        for (QAction* action : targets->actions())
            action->setChecked(action->text() == qt(settings.targetEntry().baseName()));
        keepOpset_->setChecked(settings.keepOpset);
    });
}

void Commands::addCheckMenu() {
    QMenu* menu = window_.menuBar()->addMenu("&Check");
    using View = RunPanel::View;
    QAction* run = add(menu, "R&un…", QKeySequence("Ctrl+R"), [this] { panels_.run.ask(); }, isIdle_);
    withKeywords(
        "profile benchmark latency speed",
        add(menu, "Run for the &times…", QKeySequence("Ctrl+T"), [this] { panels_.run.ask(View::Times); }, isIdle_));
    withKeywords(
        "nan overflow",
        add(menu, "Run for the &values…", QKeySequence("Ctrl+I"), [this] { panels_.run.ask(View::Values); }, isIdle_));
    menu->addSeparator();
    QAction* compare = add(
        menu, "Compare before and &after", QKeySequence("Ctrl+D"), [this] { files_.compareWithOriginal(); },
        [this] { return isIdle_() && document_.history().canUndo(); });
    compare->setIconText("Compare");
    QAction* withFile =
        add(menu, "Compare with a &file…", QKeySequence("Ctrl+Shift+D"), [this] { files_.compareWithFile(); }, isIdle_);
    withKeywords("difference", withFile);
    add(menu, "&Will it run there?", QKeySequence("Ctrl+Shift+R"), [this] { emit panels_.support.wanted(); });
    menu->addSeparator();
    add(menu, "&Runtime…", {}, [this] { runtime_->ask(); }, isIdle_);
    withIcon("run", withKeywords("verify validate accuracy", run));
    withIcon("compare", withKeywords("difference", compare));
}

} // namespace fuselens::ui
