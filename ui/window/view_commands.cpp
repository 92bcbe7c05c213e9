// Defines the menus that change what is shown, and never the model: View and Go.
#include "ui/canvas/theme.h"
#include "ui/panels/stage.h"
#include "ui/window/commands.h"
#include "ui/window/main_window.h"

#include <QMenuBar>
#include <QSettings>

#include <utility>

namespace fuselens::ui {
namespace {

constexpr auto orientationKey = "layout";

/// The index of the orientation that the settings name. The default is `Columns`.
int storedOrientation() {
    const auto* const found = std::ranges::find(orientationNames, QSettings().value(orientationKey).toString());
    return static_cast<int>(found == orientationNames.end() ? std::to_underlying(Orientation::Columns)
                                                            : found - orientationNames.begin());
}

} // namespace

void Commands::addViewMenu() {
    QMenu* menu = window_.menuBar()->addMenu("&View");
    Stage& stage = panels_.stage;
    add(menu, "Zoom &in", {}, [&stage] {
        stage.canvas().zoomBy(1.25);
    })->setShortcuts({QKeySequence::ZoomIn, QKeySequence("Ctrl+=")});
    add(menu, "Zoom &out", QKeySequence::ZoomOut, [&stage] { stage.canvas().zoomBy(0.8); });
    add(menu, "&Actual size", QKeySequence("Ctrl+0"), [&stage] { stage.canvas().zoomBy(1 / stage.canvas().zoom()); });
    withIcon("fit", add(menu, "&Whole graph", QKeySequence("Ctrl+9"), [&stage] { stage.canvas().fit(); }));
    menu->addSeparator();
    addFoldEntries(menu);
    menu->addSeparator();
    addDetailEntries(menu->addMenu("&Show"));
    const auto orient = [this](int index) {
        Details details = navigation_.details();
        details.orientation = static_cast<Orientation>(index);
        navigation_.setDetails(details);
    };
    orient(storedOrientation());
    addChoice(menu, "&Layout", {"&Vertical", "&Horizontal", "Vertical, with the overview in &columns"},
              storedOrientation(), [=](int index) {
                  QSettings().setValue(orientationKey, orientationNames.at(index));
                  orient(index);
              });
    QAction* minimap = add(menu, "Mi&nimap", QKeySequence("Ctrl+M"),
                           [&stage] { stage.minimap().setVisible(stage.minimap().isHidden()); });
    minimap->setCheckable(true);
    minimap->setChecked(true);
    addChoice(menu, "&Theme", {"&System", "&Light", "&Dark"}, static_cast<int>(theme::choice()),
              [](int index) { theme::choose(static_cast<theme::Choice>(index)); });
}

void Commands::addFoldEntries(QMenu* menu) {
    const auto addBase = [&](const QString& text, const char* keys, Folding::Base base) {
        add(menu, text, QKeySequence(keys), [=, this] { navigation_.fold({base}); });
    };
    addBase("&Unfold all modules", "Ctrl+1", Folding::Base::Nothing);
    const auto isOverview = [this] { return navigation_.viewpoint().folding.base == Folding::Base::Repeats; };
    QAction* overview = withIcon("overview", add(menu, "Ove&rview", QKeySequence("Ctrl+2"), [=, this] {
                                     navigation_.fold({isOverview() ? Folding::Base::Nothing : Folding::Base::Repeats});
                                 }));
    overview->setCheckable(true);
    updates_.emplace_back([=] { overview->setChecked(isOverview()); });
    addBase("Fold all &modules", "Ctrl+3", Folding::Base::Everything);
    graph_.addAction(
        add(menu, "&Fold this module", QKeySequence("Ctrl+["), [this] { graph_.foldAround(); }, hasNodes_));
}

void Commands::addDetailEntries(QMenu* menu) {
    const std::array<std::pair<const char*, const char*>, allDetails.size()> entries{
        {{"&Names", "Ctrl+U"},
         {"&Shapes", ""},
         {"&Weights", ""},
         {"&Attributes", ""},
         {"S&hape arithmetic", "Ctrl+H"},
         {"&Quantise and dequantise", "Ctrl+J"},
         {"Nodes of quantised &layers", ""}}};
    Details stored;
    for (const auto [detail, entry] : std::views::zip(allDetails, entries)) {
        const QString key = QString("show/") + detail.name;
        const auto member = detail.member;
        stored.*member = QSettings().value(key, stored.*member).toBool();
        QAction* action = add(menu, entry.first, QKeySequence(entry.second), [=, this] {
            Details details = navigation_.details();
            QSettings().setValue(key, details.*member = !(details.*member));
            navigation_.setDetails(details);
        });
        action->setCheckable(true);
        updates_.emplace_back([=, this] { action->setChecked(navigation_.details().*member); });
    }
    navigation_.setDetails(stored);
    withIcon("details", menu->menuAction());
}

void Commands::addGoMenu() {
    QMenu* menu = window_.menuBar()->addMenu("&Go");
    const auto addDirection = [&](const QString& text, const char* keys, int direction) {
        return add(
            menu, text, QKeySequence(keys), [=, this] { navigation_.go(direction); },
            [=, this] { return navigation_.canGo(direction); });
    };
    backAndForward_ = {withIcon("back", addDirection("&Back", "Alt+Left", -1)),
                       withIcon("forward", addDirection("&Forward", "Alt+Right", 1))};
    graph_.addAction(add(menu, "Step &in or unfold", QKeySequence("Alt+Down"), [this] { graph_.enter(); }, hasNodes_));
    const auto stepOut = [this] {
        const Model& model = document_.model();
        const NodeId owner = model[navigation_.viewpoint().graph].owner;
        navigation_.visit({owner ? model[owner].graph : Model::mainGraph}, {.node = owner});
    };
    add(menu, "Step &out", QKeySequence("Alt+Up"), stepOut,
        [this] { return navigation_.viewpoint().graph != Model::mainGraph; });
    menu->addSeparator();
    const auto addFocus = [&](const QString& text, const char* keys, Focus::Reach reach) {
        const auto focus = [=, this] {
            Viewpoint part = navigation_.viewpoint();
            part.focus = {reach, selection_.nodes()};
            if (!part.focus->nodes.empty())
                part.graph = document_.model()[part.focus->nodes.front()].graph;
            navigation_.visit(part, selection_.items());
        };
        graph_.addAction(add(menu, text, QKeySequence(keys), focus, hasNodes_));
    };
    addFocus("Focus on &neighbours", "Ctrl+Shift+N", Focus::Reach::Neighbours);
    addFocus("Focus &upstream", "Ctrl+Shift+Up", Focus::Reach::Upstream);
    addFocus("Focus &downstream", "Ctrl+Shift+Down", Focus::Reach::Downstream);
    addFocus("Focus on the &selection", "Ctrl+Shift+F", Focus::Reach::Selection);
}

} // namespace fuselens::ui
