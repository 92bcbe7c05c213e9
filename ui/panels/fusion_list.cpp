#include "ui/panels/fusion_list.h"

#include "ui/canvas/text.h"
#include "ui/canvas/theme.h"

#include <QAction>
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

/// Blanks the name of every row but a fusion's. `drawRow` draws those names, so that they can be elided in the middle.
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
    arrange();
    endResetModel();
}

void FusionModel::arrange() {
    const FindingTree& tree = snapshot_->tree;
    const std::vector<std::string>& order = document_.navigation().fusionOrder();
    const int first = tree.branch(0).firstBranch;
    topRows_.assign_range(std::views::iota(first, first + tree.branch(0).branchCount));
    std::ranges::stable_sort(topRows_, {}, [&](int id) {
        const Fusion* fusion = tree.branch(id).fusion;
        return fusion ? std::ranges::find(order, fusion->name) : order.end();
    });
}

bool FusionModel::hasAllTimes() const {
    return document_.times().isEnabled() && std::ranges::all_of(topRows_, [this](int id) {
               const FindingTree::Row& row = snapshot_->tree.branch(id);
               return row.findings.empty() || timeOf(row);
           });
}

void FusionModel::sortByTime() {
    if (!snapshot_)
        return;
    const FindingTree& tree = snapshot_->tree;
    std::vector<int> ids = topRows_;
    std::erase_if(ids, [&](int id) { return !tree.branch(id).fusion; });
    std::ranges::sort(ids, {}, [&](int id) {
        const FindingTree::Row& row = tree.branch(id);
        return std::tuple(row.findings.empty(), timeOf(row).value_or(MatchTime()).clearChange(), id);
    });
    std::vector<std::string> order;
    order.reserve(ids.size());
    for (const int id : ids)
        order.push_back(tree.branch(id).fusion->name);
    if (order == document_.navigation().fusionOrder())
        return;

    emit layoutAboutToBeChanged();
    const QModelIndexList held = persistentIndexList();
    const std::vector rows(std::from_range,
                           held | std::views::transform([this](const QModelIndex& index) { return rowAt(index); }));
    document_.navigation().setFusionOrder(order);
    arrange();
    for (const auto [index, row] : std::views::zip(held, rows))
        changePersistentIndex(index, createIndex(indexOfRow(row).row(), index.column(), index.internalId()));
    emit layoutChanged();
}

bool FusionModel::offersAction(const QModelIndex& index) const {
    const FindingTree::Row row = rowAt(index);
    if (row.kind == Kind::Tidying)
        return std::ranges::any_of(snapshot_->tree.fusionsOf(row),
                                   [](const FindingTree::Row& each) { return !each.findings.empty(); });
    if (row.findings.empty())
        return row.slower > 0;
    using enum Finding::Kind;
    const Finding::Kind kind = row.findings.front()->kind;
    return kind == Applicable || kind == Slower || (kind == Excepted && row.kind == Kind::Site);
}

FindingTree::Row FusionModel::rowAt(const QModelIndex& index) const {
    const FindingTree& tree = snapshot_->tree;
    if (!index.isValid())
        return tree.branch(0);
    return index.internalId() == 0 ? tree.branch(topRows_.at(index.row()))
                                   : tree.child(static_cast<int>(index.internalId()), index.row());
}

QModelIndex FusionModel::indexOfRow(const FindingTree::Row& row) const {
    if (row.kind == Kind::Root)
        return {};
    const auto place = row.parent == 0 ? std::ranges::find(topRows_, row.id) - topRows_.begin() : row.placeInParent;
    return createIndex(static_cast<int>(place), Name, row.parent);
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
    constexpr std::array titles{"", "count", "time", ""};
    constexpr std::array meanings{"", "The matches that can be applied. In brackets, those that are left out.",
                                  "What applying them changes in the time of one run. Click to sort by it.", ""};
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
    if (index.column() == Count)
        return row.kind == Kind::Site ? checkData(row, role) : countData(row, role);
    if (index.column() == Time)
        return timeData(row, role);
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
        return theme::colourOf(*row.fusion, snapshot_->survey);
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
        return row.kind == Kind::Unmatched || row.findings.front()->rival.fusion
                   ? theme::current().faintInk
                   : theme::current().legible(theme::doubt);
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
    if (first.kind == Finding::Kind::Slower)
        return "Slower: " + qt(first.reason);
    if (first.rival.fusion)
        return "Alternative to " + qt(first.rival.fusion->name);
    return (first.kind == Finding::Kind::Blocked ? "Blocked: " : "Near miss: ") + qt(first.reason);
}

/// One number: the matches that can be applied, or else those that have been, or else those that are left out.
QVariant FusionModel::countData(const FindingTree::Row& row, int role) const {
    std::size_t found = 0;
    std::size_t applied = 0;
    std::size_t left = row.kind == Kind::Reason ? row.findings.size() : 0;
    for (const FindingTree::Row& each : snapshot_->tree.fusionsOf(row))
        if (each.kind == Kind::Fusion) {
            const std::size_t differing = document_.checks().countDiffering(each.fusion);
            found += each.findings.size() - differing;
            applied += each.applied;
            left += each.misses + each.alternatives + each.slower + differing;
        }
    if (found + applied + left == 0)
        return {};
    if (role == Qt::ToolTipRole && row.kind != Kind::Reason)
        return QString("%1 to apply, %2 applied, %3 left out").arg(found).arg(applied).arg(left);
    if (found > 0)
        return role == Qt::DisplayRole ? QString::number(found) : QVariant();
    if (role == Qt::DisplayRole)
        return applied > 0 ? QString("✓ %1").arg(applied) : QString("(%1)").arg(left);
    if (role == Qt::ForegroundRole)
        return applied > 0 ? theme::current().legible(theme::added) : theme::current().faintInk;
    return {};
}

std::optional<MatchTime> FusionModel::timeOf(const FindingTree::Row& row) const {
    if (row.kind == Kind::Site) {
        const MatchTime* time = document_.times().of(*row.findings.front());
        return time ? std::optional(*time) : std::nullopt;
    }
    std::optional<MatchTime> sum;
    for (const FindingTree::Row& each : snapshot_->tree.fusionsOf(row))
        if (each.kind == Kind::Fusion && !each.findings.empty()) {
            const auto total = document_.times().totalOf(each.fusion);
            if (!total)
                return {};
            (sum ? *sum : sum.emplace()).add(*total);
        }
    return sum;
}

QVariant FusionModel::timeData(const FindingTree::Row& row, int role) const {
    const MatchTimes& times = document_.times();
    const std::optional<MatchTime> time = timeOf(row);
    if (row.slower > 0 && row.findings.empty() && role == Qt::DisplayRole)
        return "slower";
    if (role == Qt::ForegroundRole)
        return TimeStyle(time.value_or(MatchTime())).colour;
    if (role == Qt::ToolTipRole && time)
        return tooltip(qt(time->text() + "\n" + times.conditions()));
    if (role != Qt::DisplayRole)
        return {};
    if (time)
        return TimeStyle(*time).brief;
    const auto awaitsTime = [](const FindingTree::Row& each) {
        return each.kind != Kind::Reason && !each.findings.empty() && each.findings.front()->canBeApplied();
    };
    return times.isEnabled() && std::ranges::any_of(snapshot_->tree.fusionsOf(row), awaitsTime) ? "…" : QVariant();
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
    header()->setSectionsClickable(true);
    for (const auto& [column, widest] :
         {std::pair{FusionModel::Count, "✓ 000"}, {FusionModel::Time, "−0.00 ms"}, {FusionModel::Action, "Apply"}})
        header()->resizeSection(column, fontMetrics().horizontalAdvance(widest) + 10);
    auto* timing = new QAction("&Time the matches", this);
    timing->setCheckable(true);
    timing->setChecked(document.times().isEnabled());
    addAction(timing);

    connect(timing, &QAction::triggered, &document.times(), &MatchTimes::setEnabled);
    connect(&document.times(), &MatchTimes::changed, this, [this] {
        viewport()->update();
        sortIfUndisturbed();
    });
    // The connection is queued, since the selection is empty for a moment between one match and the next.
    connect(&document.selection(), &Selection::changed, this, &FusionList::sortIfUndisturbed, Qt::QueuedConnection);
    connect(header(), &QHeaderView::sectionClicked, this, [this](int column) {
        if (column == FusionModel::Time)
            model_.sortByTime();
    });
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
    const QRect room = visualRect(name).adjusted(4, 0, 0, 0);
    const QVariant colour = name.data(Qt::ForegroundRole);
    painter->setPen(colour.isValid() ? colour.value<QColor>() : palette().text().color());
    // The names of sites differ at both ends, so they are elided in the middle.
    painter->drawText(room, Qt::AlignVCenter | Qt::TextSingleLine,
                      fontMetrics().elidedText(name.data().toString(),
                                               kind == Kind::Site ? Qt::ElideMiddle : Qt::ElideRight, room.width()));
}

void FusionList::leaveEvent(QEvent* event) {
    QTreeView::leaveEvent(event);
    sortIfUndisturbed();
}

void FusionList::sortIfUndisturbed() {
    if (!document_.isBusy() && !underMouse() && document_.selection().items().findings.empty() &&
        model_.snapshot() == document_.snapshot() && model_.hasAllTimes())
        model_.sortByTime();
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
        document_.editor().apply({std::from_range, row.findings | std::views::transform(&Finding::key)});
}

} // namespace fuselens::ui
