// Builds the menus and the tool bar, and keeps each entry enabled or disabled. Each command exists once, as a menu
// entry. The menus are defined in commands.cpp, model_commands.cpp and view_commands.cpp.
#pragma once

#include "ui/window/files.h"
#include "ui/window/runtime_button.h"

#include <QComboBox>
#include <QMenu>

namespace fuselens::ui {

class GraphView;
class MainWindow;
class OptimizePanel;
class Properties;
class RuleEditor;
class RunPanel;
class SearchBar;
class ShrinkPanel;
class Stage;
class SupportPanel;

class Commands : public QObject {
    Q_OBJECT

public:
    struct Panels {
        Stage& stage;
        QWidget& list;
        Properties& properties;
        RunPanel& run;
        SupportPanel& support;
        OptimizePanel& optimize;
        ShrinkPanel& shrink;
        RuleEditor& rules;
        SearchBar& search;
    };

    Commands(MainWindow& window, Files& files, const Panels& panels);

    QAction* openAction() const { return tools_.at("open"); }
    QAction* exportAction() const { return tools_.at("export"); }
    /// The actions in the tool bar of the history panel.
    const QList<QAction*>& recipeActions() const { return recipeActions_; }
    const QList<QAction*>& backAndForward() const { return backAndForward_; }

private:
    using Condition = std::function<bool()>;

    /// Adds an entry that is enabled while a model is open and `isUsable` holds.
    QAction* add(QMenu* menu, const QString& text, const QKeySequence& keys, const std::function<void()>& action,
                 const Condition& isUsable = {});
    /// Gives the entry the icon of that name, by which the tool bar finds it.
    QAction* withIcon(const QString& icon, QAction* entry);
    /// Adds a submenu in which exactly one entry is ticked.
    static void addChoice(QMenu* menu, const QString& title, const QStringList& entries, int chosen,
                          const std::function<void(int)>& choose);
    void update();

    void addFileMenu();
    void addEditMenu();
    void addModelMenu();
    void addFuseMenu();
    void addRuleEntries(QMenu* menu);
    void addTargetChoice(QMenu* menu);
    void addCheckMenu();
    void addHelpMenu();
    void fillToolBar();
    void copyName();

    void addViewMenu();
    void addFoldEntries(QMenu* menu);
    void addDetailEntries(QMenu* menu);
    void addGoMenu();

    MainWindow& window_;
    Document& document_;
    Editor& editor_ = document_.editor();
    Navigation& navigation_ = document_.navigation();
    Selection& selection_ = document_.selection();
    Files& files_;
    Panels panels_;
    GraphView& graph_;
    /// The entries that have an icon, by the icon's name.
    std::map<QString, QAction*> tools_;
    QAction* keepOpset_ = nullptr;
    QComboBox* target_ = new QComboBox;
    RuntimeButton* runtime_ = new RuntimeButton(document_);
    QList<QAction*> recipeActions_;
    QList<QAction*> backAndForward_;
    /// Each of these functions updates one control from the document's state.
    std::vector<std::function<void()>> updates_;
    const Condition isIdle_ = [this] { return !document_.isBusy(); };
    const Condition hasNodes_ = [this] {
        const SelectedItems& picked = selection_.items();
        return isIdle_() && (!picked.group.empty() || !picked.findings.empty());
    };
};

} // namespace fuselens::ui
