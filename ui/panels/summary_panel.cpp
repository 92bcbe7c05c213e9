#include "ui/panels/summary_panel.h"

#include "ui/canvas/text.h"
#include "ui/panels/page_view.h"
#include "ui/report/summary.h"

#include <QGridLayout>
#include <QPushButton>

namespace fuselens::ui {

SummaryPanel::SummaryPanel(Document& document)
    : document_(document), columns_{new PageView("Operators"), new PageView("Checked"), new PageView("Left")} {
    headline_->setObjectName("headline");
    headline_->setTextFormat(Qt::PlainText);
    headline_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    auto* close = new QPushButton("Close");
    close->setFocusPolicy(Qt::TabFocus);
    auto* grid = new QGridLayout(this);
    grid->setContentsMargins(0, 4, 0, 0);
    grid->setSpacing(2);
    grid->addWidget(headline_, 0, 0, 1, 3);
    grid->addWidget(close, 0, 2, Qt::AlignRight);
    for (const auto [index, column] : std::views::enumerate(columns_))
        grid->addWidget(column, 1, static_cast<int>(index));
    for (const int column : {0, 1, 2})
        grid->setColumnStretch(column, column == 0 ? 6 : 5);
    hide();

    connect(close, &QPushButton::clicked, this, &QWidget::hide);
    connect(columns_[2], &PageView::anchorClicked, this,
            [this](const QUrl& link) { document_.goTo({{places_.at(link.path().toUInt())}}); });
    connect(&document, &Document::summarised, this, &SummaryPanel::summarise);
    const auto forget = [this] {
        worker_.cancel();
        hide();
    };
    connect(&document.history(), &History::sessionChanged, this, forget);
    connect(&document, &Document::opened, this, forget);
    connect(&worker_, &Worker::failed, &document, &Document::failed);
}

void SummaryPanel::summarise(const LastAction& lastAction) {
    worker_.start([this, lastAction, session = document_.session(),
                   snapshot = document_.snapshot()](const Progress& /*progress*/) {
        return [this, summary = Summary(session, snapshot->survey, lastAction),
                path = lastAction.exported ? plain(lastAction.exported->report.path.string()) : QString()] {
            places_ = summary.places;
            headline_->setText(summary.headline);
            headline_->setToolTip(path.isEmpty() ? path : tooltip(path));
            show();
            for (const auto [column, page] : std::views::zip(columns_, summary.pages))
                column->showPage(page);
        };
    });
}

} // namespace fuselens::ui
