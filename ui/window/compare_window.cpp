#include "ui/window/compare_window.h"

#include "ui/canvas/minimap.h"
#include "ui/canvas/picture.h"
#include "ui/canvas/text.h"
#include "ui/dialogs/dialogs.h"
#include "ui/document/preview.h"

#include <QHeaderView>
#include <QMenuBar>
#include <QScopedValueRollback>
#include <QStatusBar>
#include <QToolBar>

namespace fuselens::ui {
namespace {

/// The nodes and weights of both models, and the number of changes of each kind.
QString totalsOf(const std::array<Model, 2>& models, const Difference& difference) {
    const auto both = [&](const auto& measure) {
        const std::string first = measure(models[0]);
        const std::string second = measure(models[1]);
        return first == second ? first : first + " → " + second;
    };
    std::map<Difference::Entry::Kind, std::size_t> counts;
    for (const Difference::Entry& entry : difference.entries)
        ++counts[entry.kind];
    const std::string kinds =
        joined(counts, ", ", [](const auto& count) { return formatted("{} {}", count.second, nameOf(count.first)); });
    return qt(formatted("Nodes: {}\nWeights: {}\nChanges: {}",
                        both([](const Model& model) { return std::to_string(model.operatorCount()); }),
                        both([](const Model& model) { return byteSize(Parameters::of(model).bytes); }),
                        kinds.empty() ? "none" : kinds));
}

} // namespace

CompareWindow::Content::Content(std::array<Model, 2> models, const Progress& progress)
    : models(std::move(models)), difference(this->models[0], this->models[1], progress),
      groups(groupChanges(difference, this->models[1])), totals(totalsOf(this->models, difference)),
      sheets(std::make_shared<std::array<Sheet, 2>>(
          comparisonSheets(this->models, difference, {Model::mainGraph, Model::mainGraph}, progress))) {}

CompareWindow::CompareWindow(std::shared_ptr<const Content> content, const std::array<QString, 2>& names,
                             QWidget* parent)
    : QMainWindow(parent), content_(std::move(content)) {
    setAttribute(Qt::WA_DeleteOnClose);
    setWindowTitle(QString(names[0] + " and " + names[1]).replace("[*]", "[*][*]") + " — Fuselens");
    resize(parent->size());
    list_->setAccessibleName("Changes");
    list_->setModel(tree_);
    list_->setUniformRowHeights(true);
    list_->setHeaderHidden(true);
    list_->setTextElideMode(Qt::ElideMiddle);
    list_->header()->setStretchLastSection(false);
    list_->header()->setSectionResizeMode(0, QHeaderView::Stretch);
    list_->header()->resizeSection(1, fontMetrics().horizontalAdvance("999 interface "));
    QLabel* totals = wrappingLabel("totals", Qt::PlainText);
    totals->setText(content_->totals);
    for (QLabel* label : {totals, detail_}) {
        label->setMargin(8);
        label->setMinimumWidth(1);
    }

    const std::size_t count = content_->difference.entries.size();
    QList<QWidget*> parts{titled(count == 0 ? "No changes" : qt(counted(count, "change")), {totals, list_, detail_})};
    for (const std::size_t side : {0, 1}) {
        Canvas* canvas = canvases_.at(side);
        canvas->setAccessibleName(side == 0 ? "First model" : "Second model");
        parts.append(titled(names.at(side), {sideBySide({canvas, new Minimap(*canvas)})}));
        connect(canvas, &Canvas::viewChanged, this, [=, this] { follow(side); });
        connect(canvas, &Canvas::toggled, this,
                [=, this](const Handle& /*handle*/, QPointF point) { chooseEntryAt(side, point); });
        connect(canvas, &Canvas::clicked, this, [=, this](QPointF point) { chooseEntryAt(side, point); });
    }
    setCentralWidget(split(Qt::Horizontal, parts, {340, 550, 550}));

    QMenu* menu = menuBar()->addMenu("&Comparison");
    menu->addAction("&Next change", Qt::Key_F8, this, [this] { choose(tree_->neighbour(list_->currentIndex(), 1)); });
    menu->addAction("&Previous change", QKeySequence("Shift+F8"), this,
                    [this] { choose(tree_->neighbour(list_->currentIndex(), -1)); });
    QAction* picture = menu->addAction("&Export picture…", QKeySequence("Ctrl+P"), this, &CompareWindow::exportPicture);
    addToolBar("Tools")->addActions(menu->actions());
    menu->addAction("&Close", QKeySequence("Ctrl+W"), this, &QWidget::close);
    connect(list_->selectionModel(), &QItemSelectionModel::currentRowChanged, this, [this](const QModelIndex& index) {
        if (index.isValid())
            showEntry(tree_->entryAt(index));
    });
    for (const Worker* worker : {&worker_, &writer_})
        connect(worker, &Worker::failed, this,
                [this](const QString& text) { showMessage(this, QMessageBox::Critical, text); });
    connect(&writer_, &Worker::busyChanged, this, [=, this] { picture->setDisabled(writer_.isBusy()); });
    show();
    showSheets(content_->sheets);
    choose(tree_->index(0, 0, {}));
}

void CompareWindow::showSheets(std::shared_ptr<const std::array<Sheet, 2>> sheets) {
    const QScopedValueRollback guard(isFollowing_, true);
    sheets_ = std::move(sheets);
    for (const auto [canvas, sheet] : std::views::zip(canvases_, *sheets_))
        canvas->setSheet(sheets_, sheet);
}

void CompareWindow::choose(const QModelIndex& row) {
    if (!row.isValid())
        return;
    list_->setCurrentIndex(row);
    list_->scrollTo(row);
}

void CompareWindow::showEntry(const Difference::Entry& entry) {
    detail_->setText(qt(entry.text) + "\n" + qt(nameOf(entry.kind)) + " · " + qt(entry.place));
    std::array graphs = graphs_;
    for (const auto& [first, second] : content_->difference.alignment.graphs)
        if (entry.first.empty() ? !entry.second.empty() && content_->models[1][entry.second.front()].graph == second
                                : content_->models[0][entry.first.front()].graph == first)
            graphs = {first, second};
    worker_.cancel();
    if (graphs == graphs_) {
        showNodes(entry);
        return;
    }
    worker_.start([this, graphs, &entry, content = content_](const Progress& progress) {
        return [=, this, &entry,
                sheets = std::make_shared<std::array<Sheet, 2>>(
                    comparisonSheets(content->models, content->difference, graphs, progress))] {
            graphs_ = graphs;
            showSheets(sheets);
            showNodes(entry);
        };
    });
}

void CompareWindow::showNodes(const Difference::Entry& entry) {
    // If the entry has nodes on both sides, the views are unlinked so that each can show its own.
    const QScopedValueRollback guard(isFollowing_, !entry.first.empty() && !entry.second.empty());
    for (const auto [canvas, nodes] : std::views::zip(canvases_, std::array{&entry.first, &entry.second})) {
        canvas->setSelected({.group = {std::from_range, *nodes}});
        QRectF area;
        for (const NodeId node : *nodes)
            area |= canvas->scene().spotOf(node).rect;
        if (!area.isNull())
            canvas->reveal(area);
    }
}

void CompareWindow::chooseEntryAt(std::size_t side, QPointF point) {
    if (const Scene::Spot spot = canvases_.at(side)->scene().spotAt(point))
        choose(tree_->find([&](const Difference::Entry& entry) {
            return std::ranges::contains(side == 0 ? entry.first : entry.second, spot.card->item.node);
        }));
}

void CompareWindow::follow(std::size_t leader) {
    if (isFollowing_)
        return;
    const QScopedValueRollback guard(isFollowing_, true);
    const Canvas& from = *canvases_.at(leader);
    Canvas& to = *canvases_.at(1 - leader);
    const Alignment& alignment = content_->difference.alignment;
    const auto counterpart = [&](const Scene::Spot& spot) {
        return spot.card->isTerminal()
                   ? Scene::Spot()
                   : to.scene().spotOf(
                         (leader == 0 ? alignment.inSecond : alignment.inFirst)[spot.card->item.node.index]);
    };
    if (const Scene::Spot anchor = from.scene().spotNear(
            from.visibleArea().center(), [&](const Scene::Spot& spot) { return counterpart(spot).card; }))
        to.pin(counterpart(anchor).rect.center(), from.toView(anchor.rect.center()), from.zoom());
}

void CompareWindow::exportPicture() {
    askFileToSave(this, "Export a picture", "comparison.svg", pictureFilter, [this](const auto& path) {
        writer_.start([this, path, sheets = sheets_](const Progress& /*progress*/) {
            writePicture(*sheets, path);
            return [this, path] { statusBar()->showMessage("Wrote " + qt(path.string())); };
        });
    });
}

} // namespace fuselens::ui
