#pragma once

#include "ui/window/files.h"

class QMainWindow;
class QMenu;
class QToolBar;

namespace fuselens::ui {

class Canvas;
class Properties;

/// The menus and the tool bar, and when each of their entries can be used.
class Commands : public QObject {
    Q_OBJECT

public:
    Commands(QMainWindow& window, Document& document, Files& files, Canvas& canvas, Properties& properties);

    QAction* openAction() const { return open_; }
    /// What the history panel offers.
    const QList<QAction*>& recipeActions() const { return recipeActions_; }

private:
    using Test = std::function<bool()>;

    /// The entry is enabled while a model is open and `isUsable` holds.
    QAction* add(QMenu* menu, const QString& text, const QKeySequence& keys, const std::function<void()>& action,
                 const Test& isUsable = {});
    void addFileMenu();
    void addEditMenu();
    void addFuseMenu(Properties& properties);
    void addViewMenu(Canvas& canvas);
    void addTargetChoice(QMenu* menu);
    void addGraphChoice();
    void chooseNext(int direction);
    void update();

    QMainWindow& window_;
    Document& document_;
    Files& files_;
    QToolBar* tools_;
    QAction* open_ = nullptr;
    QList<QAction*> recipeActions_;
    /// Each brings one control in line with the document.
    std::vector<std::function<void()>> updates_;
    const Test isIdle_ = [this] { return !document_.isBusy(); };
};

} // namespace fuselens::ui
