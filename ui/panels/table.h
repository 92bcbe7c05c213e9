// A flat table that the user can sort, with its view. A subclass says what each cell shows and how rows compare.
#pragma once

#include <QAbstractTableModel>
#include <QHeaderView>
#include <QTreeView>

#include <algorithm>

namespace fuselens::ui {

template <typename Row>
class Table : public QAbstractTableModel {
public:
    /// The columns from `firstNumber` on are aligned to the right.
    Table(QStringList titles, int firstNumber) : titles_(std::move(titles)), firstNumber_(firstNumber) {}

    /// A view in which the column `stretched` takes the spare width. `choose` is called when the user picks a row.
    QTreeView* newView(const QString& name, int stretched, const std::function<void(const Row&)>& choose) {
        auto* view = new QTreeView;
        view->setAccessibleName(name);
        view->setModel(this);
        view->setRootIsDecorated(false);
        view->setUniformRowHeights(true);
        view->setTextElideMode(Qt::ElideLeft);
        view->setSortingEnabled(true);
        view->header()->setStretchLastSection(false);
        view->header()->setSectionResizeMode(stretched, QHeaderView::Stretch);
        connect(view->selectionModel(), &QItemSelectionModel::currentRowChanged, this,
                [this, choose](const QModelIndex& index) {
                    if (index.isValid())
                        choose(rows_[index.row()]);
                });
        return view;
    }

    const std::vector<Row>& rows() const { return rows_; }
    /// The rows are sorted as the user has last chosen.
    void setRows(std::vector<Row> rows) {
        beginResetModel();
        rows_ = std::move(rows);
        std::ranges::stable_sort(rows_, [this](const Row& a, const Row& b) {
            return order_ == Qt::AscendingOrder ? isLess(a, b, sortedBy_) : isLess(b, a, sortedBy_);
        });
        endResetModel();
    }

    int rowCount(const QModelIndex& parent) const override {
        return parent.isValid() ? 0 : static_cast<int>(rows_.size());
    }
    int columnCount(const QModelIndex& /*parent*/) const override { return static_cast<int>(titles_.size()); }
    QVariant data(const QModelIndex& index, int role) const override {
        return role == Qt::DisplayRole ? text(rows_[index.row()], index.column()) : alignment(index.column(), role);
    }
    QVariant headerData(int column, Qt::Orientation /*orientation*/, int role) const override {
        if (role == Qt::DisplayRole)
            return titles_.at(column);
        return column == sortedBy_ ? QVariant() : alignment(column, role); // the arrow takes the right side
    }
    void sort(int column, Qt::SortOrder order) override {
        sortedBy_ = column;
        order_ = order;
        setRows(rows_);
    }

protected:
    virtual QString text(const Row& row, int column) const = 0;
    virtual bool isLess(const Row& a, const Row& b, int column) const = 0;

private:
    QVariant alignment(int column, int role) const {
        const bool isNumber = role == Qt::TextAlignmentRole && column >= firstNumber_;
        return isNumber ? static_cast<int>(Qt::AlignRight | Qt::AlignVCenter) : QVariant();
    }

    QStringList titles_;
    int firstNumber_;
    std::vector<Row> rows_;
    int sortedBy_ = 0;
    Qt::SortOrder order_ = Qt::AscendingOrder;
};

} // namespace fuselens::ui
