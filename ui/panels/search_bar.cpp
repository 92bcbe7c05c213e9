#include "ui/panels/search_bar.h"

#include "core/base/error.h"
#include "ui/canvas/icons.h"
#include "ui/canvas/text.h"

#include <QAction>
#include <QHBoxLayout>
#include <QRegularExpression>

namespace fuselens::ui {
namespace {

/// Limits the backtracking and the length of the text, so that no expression can keep the search from being cancelled.
TextTest boundedRegex(const std::string& pattern) {
    constexpr std::size_t longestText = 1000;
    const QRegularExpression regex("(*LIMIT_MATCH=100000)" + qt(pattern), QRegularExpression::CaseInsensitiveOption);
    if (!regex.isValid())
        throw Error("{} is no regular expression: {}.", quote(pattern), regex.errorString().toStdString());
    return [regex, pattern](const std::string& text) {
        const QRegularExpressionMatch match = regex.match(qt(std::string_view(text).substr(0, longestText)));
        if (!match.isValid())
            throw Error("{} takes too long to match. Try it with fewer repetitions.", quote(pattern));
        return match.hasMatch();
    };
}

} // namespace

SearchBar::SearchBar(Document& document, GraphView& graph, HitList& list)
    : document_(document), graph_(graph), list_(list), text_(new QLineEdit), count_(new QLabel) {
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
        list_.setCurrent(-1);
        search(true);
        emit typed(!text_->text().isEmpty());
    });
    connect(&list, &HitList::chosen, this, &SearchBar::goToHit);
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
                   snapshot = document_.snapshot()](const Progress& progress) {
        const auto hits = std::make_shared<std::vector<Hit>>();
        QString problem;
        try {
            *hits = findText(snapshot->revision.model, text, boundedRegex, progress);
        } catch (const Error& error) {
            problem = qt(error.what());
        }
        return [=, this] {
            GraphView::Overlay overlay = graph_.overlay();
            overlay.hits = hits;
            graph_.setOverlay(overlay);
            const int current = std::min(list_.current(), static_cast<int>(hits->size()) - 1);
            list_.setHits(snapshot->revision.model, hits, problem);
            list_.setCurrent(current);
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
    const auto count = static_cast<int>(graph_.overlay().hits->size());
    const int current = list_.current();
    goToHit(current < 0 && direction < 0 ? count - 1 : (current + direction + count) % count);
}

void SearchBar::goToHit(int row) {
    const Hit hit = graph_.overlay().hits->at(row);
    list_.setCurrent(row);
    document_.navigation().goTo({.node = hit.node, .value = hit.value});
    showCount();
}

void SearchBar::showCount() {
    const std::size_t count = graph_.overlay().hits->size();
    const int current = list_.current();
    const QString all = current < 0 ? qt(counted(count, "hit")) : QString("%1 of %2").arg(current + 1).arg(count);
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
