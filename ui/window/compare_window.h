// The window that shows two models side by side in linked views, with the totals and groups of their differences.
#pragma once

#include "ui/canvas/canvas.h"
#include "ui/dialogs/panes.h"
#include "ui/document/worker.h"
#include "ui/panels/change_tree.h"

#include <QMainWindow>
#include <QTreeView>

namespace fuselens::ui {

class CompareWindow : public QMainWindow {
    Q_OBJECT

public:
    /// Everything that the window shows. It is computed off the UI thread, before the window opens.
    struct Content {
        Content(std::array<Model, 2> models, const Progress& progress);

        std::array<Model, 2> models;
        Difference difference;
        std::vector<ChangeGroup> groups;
        QString totals;
        /// The pictures of the two main graphs.
        std::shared_ptr<const std::array<Sheet, 2>> sheets;
    };

    CompareWindow(std::shared_ptr<const Content> content, const std::array<QString, 2>& names, QWidget* parent);

private:
    void showSheets(std::shared_ptr<const std::array<Sheet, 2>> sheets);
    void showEntry(const Difference::Entry& entry);
    void showNodes(const Difference::Entry& entry);
    void chooseEntryAt(std::size_t side, QPointF point);
    /// Moves the other view so that corresponding nodes are at the same position in both.
    void follow(std::size_t leader);
    void choose(const QModelIndex& row);
    void exportPicture();

    std::shared_ptr<const Content> content_;
    std::shared_ptr<const std::array<Sheet, 2>> sheets_;
    std::array<GraphId, 2> graphs_{Model::mainGraph, Model::mainGraph};
    std::array<Canvas*, 2> canvases_{new Canvas, new Canvas};
    ChangeTree* tree_ = new ChangeTree(content_->groups, this);
    QTreeView* list_ = new QTreeView;
    QLabel* detail_ = wrappingLabel("change", Qt::PlainText);
    bool isFollowing_ = false;
    Worker worker_;
    Worker writer_;
};

} // namespace fuselens::ui
