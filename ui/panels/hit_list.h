// Lists the hits of a search, above a reminder of what can be typed.
#pragma once

#include "core/picture/outline/text_search.h"
#include "ui/dialogs/panes.h"

#include <QTreeView>

namespace fuselens::ui {

class HitTable;

class HitList : public QWidget {
    Q_OBJECT

public:
    HitList();

    /// Shows hits in this model. A `problem` with the query, unless empty, takes the place of the reminder.
    void setHits(const Model& model, std::shared_ptr<const std::vector<Hit>> hits, const QString& problem);
    /// The row that was last chosen, or -1.
    int current() const { return view_->currentIndex().row(); }
    /// Highlights the row, without emitting `chosen`.
    void setCurrent(int row);

signals:
    /// The user has clicked a row, or moved to it by key.
    void chosen(int row);

private:
    HitTable* table_;
    QTreeView* view_ = new QTreeView;
    QLabel* hint_ = wrappingLabel("searchHint", Qt::PlainText);
};

} // namespace fuselens::ui
