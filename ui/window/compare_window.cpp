#include "ui/window/compare_window.h"

#include "ui/canvas/minimap.h"
#include "ui/canvas/picture.h"
#include "ui/canvas/text.h"
#include "ui/dialogs/dialogs.h"
#include "ui/document/preview.h"

#include <QMenuBar>
#include <QScopedValueRollback>
#include <QStatusBar>
#include <QStringListModel>
#include <QToolBar>

namespace fuselens::ui {

CompareWindow::Content::Content(std::array<Model, 2> models, const Progress& progress)
    : models(std::move(models)), difference(this->models[0], this->models[1], progress),
      sheets(std::make_shared<std::array<Sheet, 2>>(
          comparisonSheets(this->models, difference, {Model::mainGraph, Model::mainGraph}, progress))) {
    for (const Difference::Entry& entry : difference.entries)
        lines.append(qt(entry.text) + "\n" + qt(nameOf(entry.kind)) + " · " + qt(entry.place));
}

CompareWindow::CompareWindow(std::shared_ptr<const Content> content, const std::array<QString, 2>& names,
                             QWidget* parent)
    : QMainWindow(parent), content_(std::move(content)) {
    setAttribute(Qt::WA_DeleteOnClose);
    setWindowTitle(QString(names[0] + " and " + names[1]).replace("[*]", "[*][*]") + " — Fuselens");
    resize(parent->size());
    list_->setAccessibleName("Changes");
    list_->setModel(new QStringListModel(content_->lines, this));
    list_->setUniformItemSizes(true);
    list_->setAlternatingRowColors(true);
    list_->setEditTriggers({});
    list_->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    detail_->setMargin(8);
    detail_->setMinimumWidth(1);

    const QString count = content_->lines.empty() ? "No changes" : qt(counted(content_->lines.size(), "change"));
    QList<QWidget*> parts{titled(count, {list_, detail_})};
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
    menu->addAction("&Next change", Qt::Key_F8, this, [this] { step(1); });
    menu->addAction("&Previous change", QKeySequence("Shift+F8"), this, [this] { step(-1); });
    QAction* picture = menu->addAction("&Export picture…", QKeySequence("Ctrl+P"), this, &CompareWindow::exportPicture);
    addToolBar("Tools")->addActions(menu->actions());
    menu->addAction("&Close", QKeySequence("Ctrl+W"), this, &QWidget::close);
    connect(list_->selectionModel(), &QItemSelectionModel::currentRowChanged, this,
            [this](const QModelIndex& index) { showEntry(index.row()); });
    for (const Worker* worker : {&worker_, &writer_})
        connect(worker, &Worker::failed, this,
                [this](const QString& text) { showMessage(this, QMessageBox::Critical, text); });
    connect(&writer_, &Worker::busyChanged, this, [=, this] { picture->setDisabled(writer_.isBusy()); });
    show();
    showSheets(content_->sheets);
    step(1);
}

void CompareWindow::showSheets(std::shared_ptr<const std::array<Sheet, 2>> sheets) {
    const QScopedValueRollback guard(isFollowing_, true);
    sheets_ = std::move(sheets);
    for (const auto [canvas, sheet] : std::views::zip(canvases_, *sheets_))
        canvas->setSheet(sheets_, sheet);
}

void CompareWindow::step(int direction) {
    if (const auto count = static_cast<int>(content_->lines.size()); count > 0)
        list_->setCurrentIndex(list_->model()->index((list_->currentIndex().row() + direction + count) % count, 0));
}

void CompareWindow::showEntry(int row) {
    const Difference::Entry& entry = content_->difference.entries.at(row);
    detail_->setText(content_->lines[row]);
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
    const Scene::Spot spot = canvases_.at(side)->scene().spotAt(point);
    for (const auto [row, entry] : std::views::enumerate(content_->difference.entries))
        if (spot && std::ranges::contains(side == 0 ? entry.first : entry.second, spot.card->item.node))
            list_->setCurrentIndex(list_->model()->index(static_cast<int>(row), 0));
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
