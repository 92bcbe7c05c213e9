#include "ui/panels/fusion_list.h"

#include "ui/canvas/text.h"
#include "ui/canvas/theme.h"

#include <QHeaderView>
#include <QPainter>
#include <QScopedValueRollback>
#include <QScrollBar>
#include <QStyledItemDelegate>

#include <algorithm>
#include <set>

namespace fuselens::ui {
namespace {

using Kind = FindingTree::Row::Kind;

/// Blanks the name of every row but a fusion's. `drawRow` draws those names, so that they can span the empty counts.
class NameDelegate : public QStyledItemDelegate {
public:
    NameDelegate(const FusionModel& model, QObject* parent) : QStyledItemDelegate(parent), model_(model) {}

protected:
    void initStyleOption(QStyleOptionViewItem* option, const QModelIndex& index) const override {
        QStyledItemDelegate::initStyleOption(option, index);
        if (model_.rowAt(index).kind != Kind::Fusion)
            option->text.clear();
    }

private:
    const FusionModel& model_;
};

} // namespace

void FusionModel::refresh() {
    beginResetModel();
    snapshot_ = document_.snapshot();
    endResetModel();
}

bool FusionModel::offersAction(const QModelIndex& index) const {
    const FindingTree::Row row = rowAt(index);
    if (row.kind == Kind::Tidying)
        return std::ranges::any_of(snapshot_->tree.fusionsOf(row),
                                   [](const FindingTree::Row& each) { return !each.findings.empty(); });
    return !row.findings.empty() && (row.findings.front()->kind == Finding::Kind::Applicable ||
                                     (row.findings.front()->kind == Finding::Kind::Excepted && row.kind == Kind::Site));
}

FindingTree::Row FusionModel::rowAt(const QModelIndex& index) const {
    const FindingTree& tree = snapshot_->tree;
    return index.isValid() ? tree.child(static_cast<int>(index.internalId()), index.row()) : tree.branch(0);
}

QModelIndex FusionModel::indexOfRow(const FindingTree::Row& row) const {
    return row.kind == Kind::Root ? QModelIndex() : createIndex(row.placeInParent, Name, row.parent);
}

QModelIndex FusionModel::index(int row, int column, const QModelIndex& parent) const {
    return hasIndex(row, column, parent) ? createIndex(row, column, rowAt(parent).id) : QModelIndex();
}

QModelIndex FusionModel::parent(const QModelIndex& child) const {
    return child.isValid() ? indexOfRow(snapshot_->tree.branch(static_cast<int>(child.internalId()))) : QModelIndex();
}

int FusionModel::rowCount(const QModelIndex& parent) const {
    return snapshot_ && parent.column() <= Name ? rowAt(parent).childCount() : 0;
}

Qt::ItemFlags FusionModel::flags(const QModelIndex& index) const {
    const bool isCheckable = index.isValid() && index.column() == Name && rowAt(index).kind == Kind::Fusion;
    return QAbstractItemModel::flags(index).setFlag(Qt::ItemIsUserCheckable, isCheckable);
}

QVariant FusionModel::headerData(int section, Qt::Orientation /*orientation*/, int role) const {
    constexpr std::array titles{"", "found", "applied", "left", ""};
    constexpr std::array meanings{"", "Matches that can be applied", "Matches that have been applied",
                                  "Left out: near misses, and matches that are blocked, excepted or change the result",
                                  ""};
    if (role == Qt::DisplayRole || role == Qt::ToolTipRole)
        return (role == Qt::DisplayRole ? titles : meanings).at(section);
    return role == Qt::TextAlignmentRole ? static_cast<int>(Qt::AlignCenter) : QVariant();
}

QVariant FusionModel::data(const QModelIndex& index, int role) const {
    const FindingTree::Row row = rowAt(index);
    if (index.column() == Name)
        return row.kind == Kind::Fusion ? fusionData(row, role) : nameData(row, role);
    if (role == Qt::TextAlignmentRole)
        return static_cast<int>(Qt::AlignCenter);
    if (index.column() == Left && row.kind == Kind::Site)
        return checkData(row, role);
    if (index.column() != Action)
        return countData(row, index.column(), role);
    if (role == Qt::DisplayRole && offersAction(index))
        return row.kind == Kind::Site && row.findings.front()->kind == Finding::Kind::Excepted ? "Allow" : "Apply";
    return role == Qt::ForegroundRole ? theme::current().legible(theme::selection) : QVariant();
}

QVariant FusionModel::fusionData(const FindingTree::Row& row, int role) const {
    switch (role) {
    case Qt::DisplayRole:
        return qt(row.fusion->name);
    case Qt::ToolTipRole:
        return tooltip(qt(row.fusion->formula + "\n→ " + row.fusion->becomes + "\n" + row.fusion->caveat()).trimmed());
    case Qt::DecorationRole:
        return theme::colourOf(*row.fusion);
    case Qt::CheckStateRole:
        return std::ranges::contains(document_.fusions(), row.fusion) ? Qt::Checked : Qt::Unchecked;
    default:
        return {};
    }
}

QVariant FusionModel::nameData(const FindingTree::Row& row, int role) const {
    if (row.kind == Kind::Tidying && role == Qt::ToolTipRole)
        return "Small rules that remove or merge nodes";
    if (row.kind == Kind::Tidying)
        return role == Qt::DisplayRole ? "tidying" : QVariant();
    if (role == Qt::ForegroundRole && row.kind != Kind::Site)
        return row.kind == Kind::Unmatched ? theme::current().faintInk : theme::current().legible(theme::doubt);
    if (row.kind == Kind::Unmatched)
        return role == Qt::DisplayRole ? qt(counted(row.childCount(), "fusion finds", "fusions find")) + " nothing"
                                       : QVariant();
    const Finding& first = *row.findings.front();
    if (role == Qt::ToolTipRole)
        return tooltip(qt(first.label(snapshot_->revision.model) + "\n" + first.reason).trimmed());
    if (role != Qt::DisplayRole)
        return {};
    // The number tells sites apart even when a narrow list elides their names.
    if (row.kind == Kind::Site)
        return QString("%1.  ").arg(row.placeInParent + 1) + qt(snapshot_->placeOf(first));
    if (first.kind == Finding::Kind::Excepted)
        return "Never here";
    return (first.kind == Finding::Kind::Blocked ? "Blocked: " : "Near miss: ") + qt(first.reason);
}

QVariant FusionModel::countData(const FindingTree::Row& row, int column, int role) const {
    if (role == Qt::ForegroundRole && column != Found)
        return theme::current().legible(column == Applied ? theme::added : theme::doubt);
    if (role != Qt::DisplayRole)
        return {};
    std::size_t count = row.kind == Kind::Reason && column == Left ? row.findings.size() : 0;
    for (const FindingTree::Row& each : snapshot_->tree.fusionsOf(row))
        if (each.kind == Kind::Fusion) {
            const std::size_t differing = document_.checks().countDiffering(each.fusion);
            count +=
                std::array{each.findings.size() - differing, each.applied, each.misses + differing}.at(column - Found);
        }
    return count == 0 ? QVariant() : QString::number(count);
}

QVariant FusionModel::checkData(const FindingTree::Row& row, int role) const {
    if (!row.findings.front()->match)
        return {};
    const CheckStyle style(document_.checks().of(*row.findings.front()));
    if (role == Qt::DisplayRole)
        return style.mark;
    if (role == Qt::ToolTipRole)
        return tooltip(style.text);
    return role == Qt::ForegroundRole ? style.colour : QVariant();
}

bool FusionModel::setData(const QModelIndex& index, const QVariant& value, int role) {
    if (role != Qt::CheckStateRole)
        return false;
    document_.setEnabled(*rowAt(index).fusion, value.toInt() == Qt::Checked);
    emit dataChanged(index, index);
    return true;
}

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
    connect(this, &QTreeView::clicked, this, &FusionList::runAction);
}

void FusionList::drawRow(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const {
    QTreeView::drawRow(painter, option, index);
    const Kind kind = model_.rowAt(index).kind;
    if (kind == Kind::Fusion)
        return;
    const QModelIndex name = index.siblingAtColumn(FusionModel::Name);
    const QRect room =
        (visualRect(name) | visualRect(index.siblingAtColumn(FusionModel::Applied))).adjusted(4, 0, 0, 0);
    const QVariant colour = name.data(Qt::ForegroundRole);
    painter->setPen(colour.isValid() ? colour.value<QColor>() : palette().text().color());
    // The names of sites differ at both ends, so they are elided in the middle.
    painter->drawText(room, Qt::AlignVCenter | Qt::TextSingleLine,
                      fontMetrics().elidedText(name.data().toString(),
                                               kind == Kind::Site ? Qt::ElideMiddle : Qt::ElideRight, room.width()));
}

std::map<std::string, QModelIndex> FusionList::branches() const {
    std::map<std::string, QModelIndex> found;
    for (int id = 1; model_.snapshot() && id < model_.snapshot()->tree.branchCount(); ++id) {
        const FindingTree::Row& row = model_.snapshot()->tree.branch(id);
        const std::string reason = row.kind == Kind::Reason ? ":" + row.findings.front()->group : "";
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

void FusionList::runAction(const QModelIndex& index) {
    if (index.column() != FusionModel::Action || !model_.offersAction(index))
        return;
    const FindingTree::Row row = model_.rowAt(index);
    if (row.kind == Kind::Tidying)
        document_.editor().tidy();
    else if (row.kind == Kind::Fusion)
        document_.editor().applyAllOf(row.fusion);
    else if (row.findings.front()->kind == Finding::Kind::Excepted)
        document_.editor().toggleExclusion(*row.findings.front());
    else
        document_.editor().apply({row.findings.front()->key});
}

} // namespace fuselens::ui
