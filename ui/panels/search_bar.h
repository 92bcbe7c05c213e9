// The search box. It searches as the user types, lists the hits, marks them on the graph, and steps through them.
#pragma once

#include "ui/panels/graph_view.h"
#include "ui/panels/hit_list.h"

#include <QLabel>
#include <QLineEdit>

namespace fuselens::ui {

class SearchBar : public QWidget {
    Q_OBJECT

public:
    SearchBar(Document& document, GraphView& graph, HitList& list);

    void begin();
    bool hasHits() const { return graph_.overlay().hits && !graph_.overlay().hits->empty(); }
    /// `direction` is 1 for the next hit and -1 for the previous one.
    void step(int direction);

signals:
    void hitsChanged();
    /// The user has changed the query, or emptied it.
    void typed(bool hasQuery);

protected:
    void keyPressEvent(QKeyEvent* event) override;

private:
    void search(bool showsFirst);
    void goToHit(int row);
    void showCount();

    Document& document_;
    GraphView& graph_;
    HitList& list_;
    QLineEdit* text_;
    QLabel* count_;
    Worker worker_;
};

} // namespace fuselens::ui
