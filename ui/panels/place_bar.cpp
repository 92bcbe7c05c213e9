#include "ui/panels/place_bar.h"

#include "ui/canvas/text.h"

#include <QAction>
#include <QMenu>
#include <QToolButton>

namespace fuselens::ui {

namespace {

/// The chain of nested graphs from the main graph down to `graph`.
std::vector<GraphId> pathTo(const Model& model, GraphId graph) {
    std::vector<GraphId> path{graph};
    while (path.back() != Model::mainGraph)
        path.push_back(model[path.back()].owner ? model[model[path.back()].owner].graph : Model::mainGraph);
    std::ranges::reverse(path);
    return path;
}

QString textOf(const Model& model, const Focus& focus) {
    constexpr std::array reaches{"Around ", "Upstream of ", "Downstream of ", "Only "};
    const bool isOne = focus.nodes.size() == 1 && focus.nodes.front().index < model.nodeIdLimit();
    return reaches.at(static_cast<std::size_t>(focus.reach)) +
           literal(isOne ? printable(model.label(focus.nodes.front()), 60) : counted(focus.nodes.size(), "node"));
}

} // namespace

PlaceBar::PlaceBar(Document& document, QList<QAction*> backAndForward)
    : document_(document), backAndForward_(std::move(backAndForward)) {
    setAccessibleName("Place");
    setIconSize({16, 16});
    connect(&document, &Document::snapshotChanged, this, [this](bool isSameView) {
        if (!isSameView)
            refresh();
    });
}

void PlaceBar::refresh() {
    // The actions are deleted later, since one of them may be handling its own click.
    for (QAction* old : actions())
        if (old->parent() == this)
            old->deleteLater();
    clear();
    addActions(backAndForward_);
    const Model& model = document_.model();
    const Viewpoint& shown = document_.snapshot()->viewpoint;
    const std::vector<GraphId> path = pathTo(model, shown.graph);
    for (const auto [depth, graph] : std::views::enumerate(path)) {
        const NodeId owner = depth + 1 < std::ssize(path) ? model[path[depth + 1]].owner : NodeId();
        addAction((depth > 0 ? "› " : "") + literal(printable(model.label(graph), 40)), this, [=, this] {
            document_.navigation().visit({graph}, {.node = owner});
        })->setToolTip("Show this graph");
    }
    if (shown.focus)
        addAction(textOf(model, *shown.focus) + "  ✕", this, [this, shown] {
            document_.navigation().visit({shown.graph, shown.folding}, document_.selection().items());
        })->setToolTip("Show everything again");
    if (model.graphs().size() > 1)
        addGraphChoice();
    setVisible(model.graphs().size() > 1 || document_.navigation().canGo(-1) || document_.navigation().canGo(1));
}

void PlaceBar::addGraphChoice() {
    constexpr std::size_t mostListed = 500;
    auto* button = new QToolButton;
    auto* menu = new QMenu(button);
    button->setText("All graphs ");
    button->setPopupMode(QToolButton::InstantPopup);
    button->setMenu(menu);
    connect(menu, &QMenu::aboutToShow, this, [=, this] {
        menu->clear();
        for (const GraphId graph : document_.model().graphs() | std::views::take(mostListed))
            if (document_.model().has(graph))
                menu->addAction(literal(document_.model().label(graph)), this,
                                [=, this] { document_.navigation().visit({graph}); });
    });
    addSeparator();
    addWidget(button);
}

} // namespace fuselens::ui
