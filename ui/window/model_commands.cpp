// The menu of edits by hand.
#include "ui/dialogs/edit_dialog.h"
#include "ui/panels/shrink_panel.h"
#include "ui/panels/stage.h"
#include "ui/window/commands.h"
#include "ui/window/main_window.h"

#include <QMenuBar>

namespace fuselens::ui {

void Commands::addModelMenu() {
    QMenu* menu = window_.menuBar()->addMenu("&Model");
    auto* context = new QMenu("Edit", &window_);
    for (const EditCommand& command : editCommands()) {
        const bool isOfSelection = command.subject == EditCommand::Subject::Selection;
        const auto picked = [=, this] { return isOfSelection ? document_.selection().items() : SelectedItems(); };
        if (isOfSelection && context->isEmpty())
            menu->addSeparator();
        QAction* entry = add(
            menu, command.text, QKeySequence(command.keys),
            [=, this] { new EditDialog(document_, command.form(document_.model(), picked()), &window_); },
            [=, this] { return isIdle_() && command.isUsable(document_.model(), picked()); });
        if (isOfSelection)
            context->addAction(entry);
    }
    menu->addSeparator();
    context->addAction(
        add(menu, "Shrink in si&ze…", QKeySequence("Ctrl+Shift+L"), [this] { panels_.shrink.ask(); }, isIdle_));
    GraphView& graph = panels_.stage.graph();
    graph.addAction(context->menuAction());
    connect(&graph, &GraphView::rewired, this, [this](Use use, ValueId value) {
        if (isIdle_())
            new EditDialog(document_, rewiringForm(document_.model(), use, value), &window_);
    });
}

} // namespace fuselens::ui
