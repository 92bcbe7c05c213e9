#include "ui/panels/search_bar.h"

#include "ui/canvas/icons.h"
#include "ui/canvas/text.h"

#include <QAction>
#include <QHBoxLayout>

namespace fuselens::ui {

SearchBar::SearchBar(Document& document, GraphView& graph)
    : document_(document), graph_(graph), text_(new QLineEdit), count_(new QLabel) {
    text_->setAccessibleName("Search");
    text_->setPlaceholderText("Search nodes, operators, values and weights");
    text_->setClearButtonEnabled(true);
    text_->setMaximumWidth(360);
    text_->addAction(iconNamed("search"), QLineEdit::LeadingPosition)->setText("Search");
    count_->setObjectName("hits");
    auto* row = new QHBoxLayout(this);
    row->setContentsMargins(8, 0, 4, 0);
    row->addWidget(text_, 1);
    row->addWidget(count_);
    row->addStretch();
    setEnabled(false);
    connect(text_, &QLineEdit::textChanged, this, [this] {
        current_ = -1;
        search(true);
    });
    connect(&document, &Document::snapshotChanged, this, [this] {
        setEnabled(true);
        search(false);
    });
}

void SearchBar::begin() {
    text_->setFocus();
    text_->selectAll();
}

void SearchBar::search(bool showsFirst) {
    worker_.start([this, showsFirst, text = text_->text().trimmed().toStdString(),
                   snapshot = document_.snapshot()](const Progress& /*progress*/) {
        const auto hits = std::make_shared<std::vector<Hit>>(text.empty() ? std::vector<Hit>()
                                                                          : findText(snapshot->revision.model, text));
        return [this, hits, showsFirst] {
            GraphView::Overlay overlay = graph_.overlay();
            overlay.hits = hits;
            graph_.setOverlay(overlay);
            current_ = std::min(current_, std::ssize(*hits) - 1);
            // Typing alone neither unfolds anything nor leaves the graph.
            if (const Scene::Spot first = hits->empty() ? Scene::Spot() : graph_.scene().spotOf(hits->front().node);
                first && showsFirst)
                graph_.reveal(first.rect);
            showCount();
            emit hitsChanged();
        };
    });
}

void SearchBar::step(int direction) {
    if (!hasHits())
        return;
    const auto hits = graph_.overlay().hits;
    const auto count = std::ssize(*hits);
    current_ = current_ < 0 && direction < 0 ? count - 1 : (current_ + direction + count) % count;
    document_.navigation().goTo({.node = (*hits)[current_].node, .value = (*hits)[current_].value});
    showCount();
}

void SearchBar::showCount() {
    const std::size_t count = graph_.overlay().hits->size();
    const QString all = current_ < 0 ? qt(counted(count, "hit")) : QString("%1 of %2").arg(current_ + 1).arg(count);
    count_->setText(text_->text().isEmpty() ? "" : all);
}

void SearchBar::keyPressEvent(QKeyEvent* event) {
    if (event->key() == Qt::Key_Return || event->key() == Qt::Key_Enter)
        step(event->modifiers().testFlag(Qt::ShiftModifier) ? -1 : 1);
    else if (event->key() == Qt::Key_Down)
        graph_.setFocus();
    else
        QWidget::keyPressEvent(event);
}

} // namespace fuselens::ui
