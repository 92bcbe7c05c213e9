// The menus that change what is shown, and never the model.
#include "ui/canvas/theme.h"
#include "ui/panels/graph_view.h"
#include "ui/window/commands.h"
#include "ui/window/main_window.h"

#include <QMenuBar>

namespace fuselens::ui {

void Commands::addViewMenu() {
    QMenu* menu = window_.menuBar()->addMenu("&View");
    GraphView& graph = panels_.graph;
    add(menu, "Zoom &in", {}, [&graph] {
        graph.zoomBy(1.25);
    })->setShortcuts({QKeySequence::ZoomIn, QKeySequence("Ctrl+=")});
    add(menu, "Zoom &out", QKeySequence::ZoomOut, [&graph] { graph.zoomBy(0.8); });
    add(menu, "&Actual size", QKeySequence("Ctrl+0"), [&graph] { graph.zoomBy(1 / graph.zoom()); });
    add(menu, "&Whole graph", QKeySequence("Ctrl+9"), [&graph] { graph.fit(); });
    menu->addSeparator();
    addFoldEntries(menu);
    menu->addSeparator();
    add(menu, "&Dim shape arithmetic", QKeySequence("Ctrl+H"), [&graph] {
        GraphView::Overlay overlay = graph.overlay();
        overlay.dimsShapeArithmetic = !overlay.dimsShapeArithmetic;
        graph.setOverlay(overlay);
    })->setCheckable(true);
    QAction* minimap = add(menu, "Mi&nimap", QKeySequence("Ctrl+M"),
                           [this] { panels_.minimap.setVisible(panels_.minimap.isHidden()); });
    minimap->setCheckable(true);
    minimap->setChecked(true);
    addChoice(menu, "&Theme", {"&System", "&Light", "&Dark"}, static_cast<int>(theme::choice()),
              [](int index) { theme::choose(static_cast<theme::Choice>(index)); });
}

void Commands::addFoldEntries(QMenu* menu) {
    const auto addBase = [&](const QString& text, const char* keys, Folding::Base base) {
        add(menu, text, QKeySequence(keys), [=, this] { document_.fold({base}); });
    };
    addBase("&Unfold everything", "Ctrl+1", Folding::Base::Nothing);
    addBase("Fold &repeated blocks", "Ctrl+2", Folding::Base::Repeats);
    addBase("Fold all &modules", "Ctrl+3", Folding::Base::Everything);
    panels_.graph.addAction(
        add(menu, "&Fold this module", QKeySequence("Ctrl+["), [this] { panels_.graph.foldAround(); }, hasNodes_));
}

void Commands::addGoMenu() {
    QMenu* menu = window_.menuBar()->addMenu("&Go");
    const auto addDirection = [&](const QString& text, const char* keys, int direction) {
        return add(
            menu, text, QKeySequence(keys), [=, this] { document_.go(direction); },
            [=, this] { return document_.canGo(direction); });
    };
    backAndForward_ = {addDirection("&Back", "Alt+Left", -1), addDirection("&Forward", "Alt+Right", 1)};
    panels_.graph.addAction(
        add(menu, "Step &in or unfold", QKeySequence("Alt+Down"), [this] { panels_.graph.enter(); }, hasNodes_));
    const auto stepOut = [this] {
        const Model& model = document_.model();
        const NodeId owner = model[document_.viewpoint().graph].owner;
        document_.visit({owner ? model[owner].graph : Model::mainGraph}, {.node = owner});
    };
    add(menu, "Step &out", QKeySequence("Alt+Up"), stepOut,
        [this] { return document_.viewpoint().graph != Model::mainGraph; });
    menu->addSeparator();
    const auto addFocus = [&](const QString& text, const char* keys, Focus::Reach reach) {
        const auto focus = [=, this] {
            const Viewpoint& shown = document_.viewpoint();
            document_.visit({shown.graph, shown.folding, Focus{reach, document_.selection().nodes()}},
                            document_.selection().items());
        };
        panels_.graph.addAction(add(menu, text, QKeySequence(keys), focus, hasNodes_));
    };
    addFocus("Focus on &neighbours", "Ctrl+Shift+N", Focus::Reach::Neighbours);
    addFocus("Focus &upstream", "Ctrl+Shift+Up", Focus::Reach::Upstream);
    addFocus("Focus &downstream", "Ctrl+Shift+Down", Focus::Reach::Downstream);
    addFocus("Focus on the &selection", "Ctrl+Shift+F", Focus::Reach::Selection);
}

} // namespace fuselens::ui
