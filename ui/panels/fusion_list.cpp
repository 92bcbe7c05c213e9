#include "ui/panels/fusion_list.h"

#include <QHeaderView>
#include <QItemSelection>
#include <QItemSelectionModel>
#include <QModelIndex>
#include <QPainter>
#include <QScopedValueRollback>
#include <QScrollBar>
#include <QStyleOptionViewItem>
#include <QStyledItemDelegate>
#include <QWidget>

#include <set>

namespace fuselens::ui {
namespace {

/// Only the name of a fusion stays within its column. The list draws the others itself, over the unused counts.
class NameDelegate : public QStyledItemDelegate {
public:
    NameDelegate(const FusionModel& model, QObject* parent) : QStyledItemDelegate(parent), model_(model) {}

protected:
    void initStyleOption(QStyleOptionViewItem* option, const QModelIndex& index) const override {
        QStyledItemDelegate::initStyleOption(option, index);
        if (model_.rowAt(index).kind != FindingTree::Row::Kind::Fusion)
            option->text.clear();
    }

private:
    const FusionModel& model_;
};

} // namespace

FusionList::FusionList(Document& document) : document_(document), model_(document) {
    setAccessibleName("Fusions");
    QTreeView::setModel(&model_);
    setItemDelegateForColumn(FusionModel::Name, new NameDelegate(model_, this));
    setContextMenuPolicy(Qt::ActionsContextMenu);
    setUniformRowHeights(true);
    setSelectionMode(ExtendedSelection);
    setIconSize({11, 11});
    setIndentation(12);
    header()->setStretchLastSection(false);
    header()->setSectionResizeMode(FusionModel::Name, QHeaderView::Stretch);
    header()->setSectionsMovable(false);
    for (const auto& [column, widest] : {std::pair{FusionModel::Found, "found"},
                                         {FusionModel::Applied, "applied"},
                                         {FusionModel::Left, "000"},
                                         {FusionModel::Action, "Apply"}})
        header()->resizeSection(column, fontMetrics().horizontalAdvance(widest) + 10);

    connect(&document, &Document::snapshotChanged, this, &FusionList::refresh);
    connect(&document.selection(), &Selection::changed, this, &FusionList::selectChosenRows);
    connect(&document.checks(), &MatchChecks::changed, viewport(), qOverload<>(&QWidget::update));
    connect(selectionModel(), &QItemSelectionModel::selectionChanged, this, &FusionList::chooseSelectedRows);
    connect(this, &QTreeView::clicked, this, &FusionList::act);
}

void FusionList::drawRow(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const {
    QTreeView::drawRow(painter, option, index);
    const FindingTree::Row::Kind kind = model_.rowAt(index).kind;
    if (kind == FindingTree::Row::Kind::Fusion)
        return;
    const QModelIndex name = index.siblingAtColumn(FusionModel::Name);
    const QRect room =
        (visualRect(name) | visualRect(index.siblingAtColumn(FusionModel::Applied))).adjusted(4, 0, 0, 0);
    const QVariant colour = name.data(Qt::ForegroundRole);
    painter->setPen(colour.isValid() ? colour.value<QColor>() : palette().text().color());
    // Places differ at both ends, and sentences at their starts.
    painter->drawText(room, Qt::AlignVCenter | Qt::TextSingleLine,
                      fontMetrics().elidedText(name.data().toString(),
                                               kind == FindingTree::Row::Kind::Site ? Qt::ElideMiddle : Qt::ElideRight,
                                               room.width()));
}

std::map<std::string, QModelIndex> FusionList::branches() const {
    std::map<std::string, QModelIndex> found;
    for (int id = 1; model_.snapshot() && id < model_.snapshot()->tree.branchCount(); ++id) {
        const FindingTree::Row& row = model_.snapshot()->tree.branch(id);
        const std::string reason = row.kind == FindingTree::Row::Kind::Reason ? ":" + row.findings.front()->group : "";
        found[row.fusion ? row.fusion->name + reason : std::to_string(static_cast<int>(row.kind))] =
            model_.indexOfRow(row);
    }
    return found;
}

void FusionList::refresh() {
    std::set<std::string> expanded;
    for (const auto& [name, index] : branches())
        if (isExpanded(index))
            expanded.insert(name);
    const int scrolled = verticalScrollBar()->value();
    const QScopedValueRollback guard(isSynchronising_, true);
    model_.refresh();
    for (const auto& [name, index] : branches())
        setExpanded(index, expanded.contains(name));
    executeDelayedItemsLayout();
    verticalScrollBar()->setValue(scrolled);
}

void FusionList::chooseSelectedRows() {
    if (isSynchronising_)
        return;
    const QScopedValueRollback guard(isSynchronising_, true);
    SelectedItems chosen;
    for (const QModelIndex& index : selectionModel()->selectedRows())
        for (const FindingTree::Row row = model_.rowAt(index);
             const FindingTree::Row& each : model_.snapshot()->tree.fusionsOf(row))
            chosen.findings.insert_range(each.findings | std::views::transform(&Finding::key));
    document_.navigation().goTo(chosen);
}

void FusionList::selectChosenRows() {
    if (isSynchronising_)
        return;
    const QScopedValueRollback guard(isSynchronising_, true);
    const std::set<MatchKey>& chosen = document_.selection().items().findings;
    QItemSelection rows;
    for (const MatchKey key : chosen) {
        const QModelIndex index = model_.indexOf(key);
        // Neighbours join one range, which keeps a selection of thousands quick.
        if (!rows.empty() && rows.back().parent() == index.parent() && rows.back().bottom() + 1 == index.row())
            rows.back() = {rows.back().topLeft(), index};
        else
            rows.select(index, index);
    }
    selectionModel()->select(rows, QItemSelectionModel::ClearAndSelect | QItemSelectionModel::Rows);
    if (!chosen.empty()) {
        selectionModel()->setCurrentIndex(rows.front().topLeft(), QItemSelectionModel::NoUpdate);
        scrollTo(rows.front().topLeft());
    }
}

void FusionList::act(const QModelIndex& index) {
    if (index.column() != FusionModel::Action || !model_.offersAction(index))
        return;
    const FindingTree::Row row = model_.rowAt(index);
    if (row.kind == FindingTree::Row::Kind::Tidying)
        document_.editor().tidy();
    else if (row.kind == FindingTree::Row::Kind::Fusion)
        document_.editor().applyAllOf(row.fusion);
    else if (row.findings.front()->kind == Finding::Kind::Excepted)
        document_.editor().toggleException(*row.findings.front());
    else
        document_.editor().apply({row.findings.front()->key});
}

} // namespace fuselens::ui
