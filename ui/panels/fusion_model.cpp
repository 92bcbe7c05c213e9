#include "ui/panels/fusion_model.h"

#include "core/fusions/catalogue.h"
#include "ui/canvas/theme.h"
#include "ui/panels/proof_style.h"
#include "ui/text.h"

#include <QModelIndex>

#include <algorithm>

namespace fuselens::ui {

using Kind = Snapshot::Row::Kind;

FusionModel::FusionModel(Document& document) : document_(document) {}

void FusionModel::refresh() {
    beginResetModel();
    snapshot_ = document_.snapshot();
    endResetModel();
}

bool FusionModel::offersAction(const QModelIndex& index) const {
    const Snapshot::Row& row = rowAt(index);
    return !row.findings.empty() && (row.findings.front().kind == Finding::Kind::Applicable ||
                                     (row.findings.front().kind == Finding::Kind::Excepted && row.kind == Kind::Site));
}

QModelIndex FusionModel::indexOfRow(int row) const {
    return row == 0 ? QModelIndex() : createIndex(snapshot_->rows[row].placeInParent, Name, row);
}

QModelIndex FusionModel::index(int row, int column, const QModelIndex& parent) const {
    return hasIndex(row, column, parent) ? createIndex(row, column, rowAt(parent).children[row]) : QModelIndex();
}

QModelIndex FusionModel::parent(const QModelIndex& child) const {
    return child.isValid() ? indexOfRow(rowAt(child).parent) : QModelIndex();
}

int FusionModel::rowCount(const QModelIndex& parent) const {
    return snapshot_ && parent.column() <= Name ? static_cast<int>(rowAt(parent).children.size()) : 0;
}

Qt::ItemFlags FusionModel::flags(const QModelIndex& index) const {
    const bool isCheckable = index.isValid() && index.column() == Name && rowAt(index).kind == Kind::Fusion;
    return QAbstractItemModel::flags(index).setFlag(Qt::ItemIsUserCheckable, isCheckable);
}

QVariant FusionModel::data(const QModelIndex& index, int role) const {
    const Snapshot::Row& row = rowAt(index);
    if (index.column() != Action)
        return index.column() == Name ? nameData(row, role) : statusData(row, role);
    if (role == Qt::DisplayRole && offersAction(index))
        return row.findings.front().kind == Finding::Kind::Excepted ? "Allow" : "Apply";
    return role == Qt::ForegroundRole ? theme::current().legible(theme::selection) : QVariant();
}

QVariant FusionModel::nameData(const Snapshot::Row& row, int role) const {
    if (row.kind == Kind::Fusion) {
        const bool isOn = std::ranges::contains(document_.fusions(), row.fusion);
        switch (role) {
        case Qt::DisplayRole:
            return qt(row.fusion->name);
        case Qt::ToolTipRole:
            return tooltip(
                qt(row.fusion->formula + "\n→ " + row.fusion->becomes + "\n" + caveatOf(*row.fusion)).trimmed());
        case Qt::DecorationRole:
            return theme::current().tint(theme::colourOf(*row.fusion), row.children.empty() ? 0.3F : 1);
        case Qt::CheckStateRole:
            return isOn ? Qt::Checked : Qt::Unchecked;
        default:
            return role == Qt::ForegroundRole && row.children.empty() ? theme::unchanged : QVariant();
        }
    }
    const Finding& first = row.findings.front();
    const QString label = qt(first.label(snapshot_->work.model));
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
    const auto siblings = snapshot_->rows[row.parent].findings;
    qsizetype shared = label.lastIndexOf('/');
    for (const Finding* other : {&siblings.front(), &siblings.back()})
        shared = std::min(
            shared, static_cast<qsizetype>(std::ranges::mismatch(label, qt(other->label(snapshot_->work.model))).in1 -
                                           label.begin()));
    return siblings.size() > 1 && shared > 0 ? label.mid(label.lastIndexOf('/', shared - 1) + 1) : label;
}

QVariant FusionModel::statusData(const Snapshot::Row& row, int role) const {
    if (role == Qt::TextAlignmentRole)
        return static_cast<int>(Qt::AlignRight | Qt::AlignVCenter);
    if (row.kind != Kind::Site) {
        if (role == Qt::ToolTipRole && row.kind == Kind::Fusion)
            return qt(counted(row.findings.size(), "match", "matches")) + QString(", %1 missed").arg(row.misses);
        const QString count = row.findings.empty() ? "" : QString::number(row.findings.size());
        const QString misses = row.misses > 0 ? QString(" (%1)").arg(row.misses) : "";
        return role == Qt::DisplayRole ? (count + misses).trimmed() : QVariant();
    }
    if (!row.findings.front().match)
        return {};
    const ProofStyle style(document_.proofs().of(row.findings.front()));
    if (role == Qt::DisplayRole)
        return style.mark;
    if (role == Qt::ToolTipRole)
        return tooltip(style.text);
    return role == Qt::ForegroundRole ? style.colour : QVariant();
}

bool FusionModel::setData(const QModelIndex& index, const QVariant& value, int role) {
    if (role != Qt::CheckStateRole)
        return false;
    document_.setEnabled(rowAt(index).fusion, value.toInt() == Qt::Checked);
    emit dataChanged(index, index);
    return true;
}

} // namespace fuselens::ui
