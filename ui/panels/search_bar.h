// The search box. It searches as the user types, marks all hits on the graph, and steps through them.
#pragma once

#include "ui/panels/graph_view.h"

#include <QLabel>
#include <QLineEdit>

namespace fuselens::ui {

class SearchBar : public QWidget {
    Q_OBJECT

public:
    SearchBar(Document& document, GraphView& graph);

    void begin();
    bool hasHits() const { return graph_.overlay().hits && !graph_.overlay().hits->empty(); }
    /// `direction` is 1 for the next hit and -1 for the previous one.
    void step(int direction);

signals:
    void hitsChanged();

protected:
    void keyPressEvent(QKeyEvent* event) override;

private:
    void search(bool showsFirst);
    void showCount();

    Document& document_;
    GraphView& graph_;
    QLineEdit* text_;
    QLabel* count_;
    /// The index of the hit that was last visited, or -1.
    std::ptrdiff_t current_ = -1;
    Worker worker_;
};

} // namespace fuselens::ui
