#include "ui/panels/hit_list.h"

#include "ui/canvas/text.h"

#include <QAbstractTableModel>
#include <QHeaderView>
#include <QSignalBlocker>
#include <QVBoxLayout>

namespace fuselens::ui {

/// Makes the text of a row only when it is shown, since a search may hit every node.
class HitTable : public QAbstractTableModel {
public:
    using QAbstractTableModel::QAbstractTableModel;

    enum Column { Name, Operator, Sizes, Count };

    void setHits(const Model& model, std::shared_ptr<const std::vector<Hit>> hits) {
        // Going to a hit may unfold a module, which repeats the search. The list must then stay where it is.
        const bool areSame = *hits == *hits_;
        if (!areSame)
            beginResetModel();
        model_ = model;
        hits_ = std::move(hits);
        if (!areSame)
            endResetModel();
    }

    int rowCount(const QModelIndex& parent) const override {
        return parent.isValid() ? 0 : static_cast<int>(hits_->size());
    }
    int columnCount(const QModelIndex& /*parent*/) const override { return Count; }
    QVariant data(const QModelIndex& index, int role) const override {
        if (role != Qt::DisplayRole && role != Qt::ToolTipRole)
            return {};
        const QStringList cells = cellsOf(hits_->at(index.row()));
        return role == Qt::DisplayRole ? cells.at(index.column()) : tooltip(cells.join('\n'));
    }

private:
    QStringList cellsOf(Hit hit) const {
        const ValueId value = hit.node ? model_[hit.node].output(0) : hit.value;
        const QString shape =
            value && model_[value].facts.shape ? plain(shapeText(*model_[value].facts.shape)) : QString();
        if (hit.node)
            return {plain(model_.label(hit.node)), plain(model_[hit.node].op), shape};
        return {plain(model_[value].name), model_[value].isStoredConstant() ? "weight" : "input", shape};
    }

    Model model_;
    std::shared_ptr<const std::vector<Hit>> hits_ = std::make_shared<std::vector<Hit>>();
};

HitList::HitList() : table_(new HitTable(this)) {
    view_->setAccessibleName("Hits");
    view_->setModel(table_);
    view_->setRootIsDecorated(false);
    view_->setUniformRowHeights(true);
    view_->setTextElideMode(Qt::ElideLeft);
    view_->setHeaderHidden(true);
    view_->header()->setStretchLastSection(false);
    view_->header()->setSectionResizeMode(HitTable::Name, QHeaderView::Stretch);
    view_->header()->resizeSection(HitTable::Operator, fontMetrics().horizontalAdvance("ReduceMean  "));
    view_->header()->resizeSection(HitTable::Sizes, fontMetrics().horizontalAdvance("batch×seq×768  "));
    hint_->setMargin(6);
    hint_->setForegroundRole(QPalette::PlaceholderText);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins({});
    column->setSpacing(0);
    column->addWidget(view_, 1);
    column->addWidget(hint_);
    const auto choose = [this](const QModelIndex& index) {
        if (index.isValid())
            emit chosen(index.row());
    };
    connect(view_->selectionModel(), &QItemSelectionModel::currentRowChanged, this, choose);
    connect(view_, &QTreeView::clicked, this, choose);
}

void HitList::setHits(const Model& model, std::shared_ptr<const std::vector<Hit>> hits, const QString& problem) {
    table_->setHits(model, std::move(hits));
    view_->viewport()->update();
    hint_->setText(problem.isEmpty() ? "op:Conv  attr:axis=1  type:int8  shape:*x64  ~regex" : problem);
}

void HitList::setCurrent(int row) {
    const QSignalBlocker blocker(this);
    view_->setCurrentIndex(table_->index(row, 0));
}

} // namespace fuselens::ui
