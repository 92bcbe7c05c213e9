#include "ui/panels/summary_panel.h"

#include "ui/report/summary.h"

#include <QGridLayout>

namespace fuselens::ui {
namespace {

QString pageOf(const Model& model, const Summary::Column& column) {
    Page page(model, column.title);
    for (int groups = 0; const Summary::Line& line : column.lines)
        if (!line.count.empty())
            page.row(line.count, Page::text(line.text));
        else if (!line.group.empty())
            page.wideRow(Page::link("place", groups++, line.group) + ": " + Page::text(line.text));
        else
            page.wideRow(QString(line.isDoubt ? "<span class='doubt'>" : "<span>") + Page::text(line.text) +
                         "</span> <span class='faint'>" + Page::text(line.remark) + "</span>");
    return page.html();
}

} // namespace

SummaryPanel::SummaryPanel(Document& document, GraphView& graph)
    : Panel(document, graph), columns_{new PageView("Operators"), new PageView("Checked"), new PageView("Left")} {
    headline_->setObjectName("headline");
    headline_->setTextFormat(Qt::PlainText);
    headline_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    auto* grid = new QGridLayout(this);
    grid->setContentsMargins({});
    grid->setSpacing(2);
    grid->addWidget(headline_, 0, 0, 1, 3);
    for (const int column : {0, 1, 2}) {
        grid->addWidget(columns_.at(column), 1, column);
        grid->setColumnStretch(column, column == 0 ? 6 : 5);
    }

    connect(columns_[2], &PageView::anchorClicked, this,
            [this](const QUrl& link) { document_.navigation().goTo({{places_.at(link.path().toUInt())}}); });
    connect(&document, &Document::summarised, this, &SummaryPanel::summarise);
    // A step such as a change of target keeps the model, and still outdates the summary.
    connect(&document.history(), &History::sessionChanged, this, &SummaryPanel::dismiss);
}

void SummaryPanel::summarise(const LastAction& lastAction) {
    worker_.start([this, lastAction, session = document_.session(),
                   snapshot = document_.snapshot()](const Progress& /*progress*/) {
        return [this, snapshot, summary = Summary(session, snapshot->survey, lastAction),
                path = lastAction.exported ? plain(lastAction.exported->report.path.string()) : QString()] {
            places_ = summary.places;
            headline_->setText(qt(summary.headline));
            headline_->setToolTip(path.isEmpty() ? path : tooltip(path));
            open();
            for (const auto [view, column] : std::views::zip(columns_, summary.columns))
                view->showPage(pageOf(snapshot->revision.model, column));
        };
    });
}

} // namespace fuselens::ui
