#include "ui/panels/summary_panel.h"

#include "ui/panels/page.h"
#include "ui/panels/page_view.h"

#include <QGridLayout>
#include <QPushButton>

namespace fuselens::ui {
namespace {

QString doubt(const std::string& text) {
    return "<span class='doubt'>" + Page::text(text) + "</span>";
}

QString operatorsPage(const Model& original, const Model& model, const Occasion& occasion) {
    std::map<std::string, ExportReport::Count> counts;
    for (const auto& [op, count] : original.operatorCounts())
        counts[op].before = count;
    for (const auto& [op, count] : model.operatorCounts())
        counts[op].after = count;
    // A rise of the opset may bring further nodes.
    std::vector<std::pair<std::string, ExportReport::Count>> rows(
        std::from_range, occasion.exported ? occasion.exported->report.operators : counts);
    std::ranges::stable_sort(rows, {}, [](const auto& row) {
        return std::pair(row.second.after <= row.second.before,
                         -std::abs(static_cast<std::int64_t>(row.second.after - row.second.before)));
    });
    Page page(model, "Operators");
    for (const auto& [op, count] : rows)
        if (count.before != count.after)
            page.row(formatted("{} → {}", count.before, count.after), Page::text(op.substr(op.rfind('.') + 1)));
    return page.html();
}

QString checksPage(const Model& model, const Outcome& record, const Occasion& occasion) {
    Page page(model, "Checked");
    if (const auto& exported = occasion.exported) {
        const CheckResult& whole = exported->wholeModel;
        const std::string text = "The written file against the source: " + whole.text() + ".";
        page.wideRow((whole.answer == CheckResult::Answer::Same ? Page::text("✓ " + text) : doubt(text)) +
                     " <span class='faint'>" + Page::text(whole.figures()) + "</span>");
        if (exported->report.passedChecker)
            page.wideRow("✓ It passes the ONNX checker.");
        for (const std::string& warning : exported->report.warnings)
            page.wideRow(doubt("Warning: " + warning));
    }
    if (record.confirmed > 0)
        page.wideRow(
            Page::text(formatted("✓ {} the same result. The largest difference is {:.2g}.",
                                 counted(record.confirmed, "match gives", "matches give"), record.largestError)));
    for (const Outcome::MatchCheck& match : record.unchecked)
        page.wideRow(
            doubt(formatted("{} at {} is applied, but {}.", match.fusion, quote(match.node), match.check.text())));
    if (!occasion.exported)
        page.wideRow("<span class='faint'>The whole model has not been run. Export and Verify do that.</span>");
    return page.html();
}

/// Why matches that could be applied are still there.
std::string reasonOf(const Fusion& fusion, const Outcome& outcome) {
    const auto leftOut = std::ranges::find(outcome.leftOut, fusion.name, &Outcome::MatchCheck::fusion);
    if (leftOut != outcome.leftOut.end())
        return formatted("left out, since at {} the result {}", quote(leftOut->node), leftOut->check.text());
    return fusion.assumes.empty() ? "not applied" : "it runs only when chosen, since it assumes that " + fusion.assumes;
}

QString leftPage(const Survey& survey, Outcome record, const Occasion& occasion, std::vector<MatchKey>& places) {
    record.leftOut.insert_range(record.leftOut.begin(), occasion.outcome.leftOut);
    Page page(survey.revision().model, "Left");
    for (const auto group : survey.groups()) {
        const Finding& first = *group.front();
        const Fusion& fusion = *first.key.fusion;
        constexpr std::array kinds{"found", "blocked", "missed", "left alone"};
        const std::string title =
            formatted("{}, {} {}", fusion.name, group.size(), kinds.at(static_cast<std::size_t>(first.kind)));
        page.wideRow(Page::link("place", places.size(), title) + ": " +
                     Page::text(first.kind == Finding::Kind::Applicable ? reasonOf(fusion, record) : first.reason));
        places.push_back(first.key);
    }
    for (const Fusion* fusion : survey.revision().registry->fusions())
        if (!std::ranges::contains(survey.fusions(), fusion))
            page.wideRow(Page::text(fusion->name + " is switched off."));
    if (places.empty())
        page.wideRow("No match and no near miss is left.");
    return page.html();
}

std::string headlineOf(const EditSession& session, const Occasion& occasion) {
    if (const auto& exported = occasion.exported) {
        const ExportReport& report = exported->report;
        return formatted(
            "Wrote {} ({}{}): {} → {}, opset {}", printable(report.path.filename().string()), byteSize(report.bytes),
            report.dataPath.empty() ? "" : ", weights in " + printable(report.dataPath.filename().string()),
            report.nodes.before, counted(report.nodes.after, "node"), report.opset.after);
    }
    const std::size_t applied = std::ranges::fold_left(session.record().applied | std::views::values, 0UZ, std::plus());
    return formatted("Applied {}: {} → {}", counted(applied, "match", "matches"), session.original().operatorCount(),
                     counted(session.model().operatorCount(), "node"));
}

} // namespace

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

void SummaryPanel::summarise(const Occasion& occasion) {
    worker_.start(
        [this, occasion, session = document_.session(), snapshot = document_.snapshot()](const Progress& /*progress*/) {
            std::vector<MatchKey> places;
            const std::array pages{operatorsPage(session.original(), session.model(), occasion),
                                   checksPage(session.model(), session.record(), occasion),
                                   leftPage(snapshot->survey, session.record(), occasion, places)};
            return [this, pages, places, headline = qt(headlineOf(session, occasion)),
                    path = occasion.exported ? plain(occasion.exported->report.path.string()) : QString()] {
                places_ = places;
                headline_->setText(headline);
                headline_->setToolTip(path.isEmpty() ? path : tooltip(path));
                show();
                for (const auto [column, page] : std::views::zip(columns_, pages))
                    column->showPage(page);
            };
        });
}

} // namespace fuselens::ui
