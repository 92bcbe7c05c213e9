#include "ui/panels/fusion_model.h"

#include "ui/canvas/theme.h"
#include "ui/panels/check_style.h"
#include "ui/text.h"

#include <QModelIndex>

#include <algorithm>

namespace fuselens::ui {

using Kind = FindingTree::Row::Kind;

FusionModel::FusionModel(Document& document) : document_(document) {}

void FusionModel::refresh() {
    beginResetModel();
    snapshot_ = document_.snapshot();
    endResetModel();
}

bool FusionModel::offersAction(const QModelIndex& index) const {
    const FindingTree::Row row = rowAt(index);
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

QVariant FusionModel::data(const QModelIndex& index, int role) const {
    const FindingTree::Row row = rowAt(index);
    if (index.column() != Action)
        return index.column() == Name ? nameData(row, role) : statusData(row, role);
    if (role == Qt::DisplayRole && offersAction(index))
        return row.findings.front()->kind == Finding::Kind::Excepted ? "Allow" : "Apply";
    return role == Qt::ForegroundRole ? theme::current().legible(theme::selection) : QVariant();
}

QVariant FusionModel::nameData(const FindingTree::Row& row, int role) const {
    if (row.kind == Kind::Fusion) {
        const bool isOn = std::ranges::contains(document_.fusions(), row.fusion);
        switch (role) {
        case Qt::DisplayRole:
            return qt(row.fusion->name);
        case Qt::ToolTipRole:
            return tooltip(
                qt(row.fusion->formula + "\n→ " + row.fusion->becomes + "\n" + row.fusion->caveat()).trimmed());
        case Qt::DecorationRole:
            return theme::current().tint(theme::colourOf(*row.fusion), row.childCount() == 0 ? 0.3F : 1);
        case Qt::CheckStateRole:
            return isOn ? Qt::Checked : Qt::Unchecked;
        default:
            return role == Qt::ForegroundRole && row.childCount() == 0 ? theme::unchanged : QVariant();
        }
    }
    const Finding& first = *row.findings.front();
    const QString label = qt(first.label(snapshot_->revision.model));
    if (role == Qt::DisplayRole && row.kind == Kind::Reason && first.kind == Finding::Kind::Excepted)
        return "Never here";
    if (role == Qt::DisplayRole && row.kind == Kind::Reason)
        return (first.kind == Finding::Kind::Blocked ? "Blocked: " : "Near miss: ") + qt(first.reason);
    if (role == Qt::ToolTipRole)
        return tooltip((label + "\n" + qt(first.reason)).trimmed());
    if (role == Qt::ForegroundRole && row.kind == Kind::Reason)
        return theme::current().legible(theme::doubt);
    if (role != Qt::DisplayRole)
        return {};
    // The path that all sites share tells none of them apart.
    const auto siblings = snapshot_->tree.branch(row.parent).findings;
    qsizetype shared = label.lastIndexOf('/');
    for (const Finding* other : {siblings.front(), siblings.back()})
        shared = std::min(
            shared, static_cast<qsizetype>(
                        std::ranges::mismatch(label, qt(other->label(snapshot_->revision.model))).in1 - label.begin()));
    return siblings.size() > 1 && shared > 0 ? label.mid(label.lastIndexOf('/', shared - 1) + 1) : label;
}

QVariant FusionModel::statusData(const FindingTree::Row& row, int role) const {
    if (role == Qt::TextAlignmentRole)
        return static_cast<int>(Qt::AlignRight | Qt::AlignVCenter);
    if (row.kind != Kind::Site) {
        if (role == Qt::ToolTipRole && row.kind == Kind::Fusion)
            return qt(counted(row.findings.size(), "match", "matches")) + QString(", %1 missed").arg(row.misses);
        const QString count = row.findings.empty() ? "" : QString::number(row.findings.size());
        const QString misses = row.misses > 0 ? QString(" (%1)").arg(row.misses) : "";
        return role == Qt::DisplayRole ? (count + misses).trimmed() : QVariant();
    }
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

} // namespace fuselens::ui
