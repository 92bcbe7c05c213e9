#include "ui/report/summary.h"

#include "ui/report/page.h"

#include <algorithm>

namespace fuselens::ui {
namespace {

QString doubt(const std::string& text) {
    return "<span class='doubt'>" + Page::text(text) + "</span>";
}

QString operatorsPage(const Model& original, const Model& model, const Outcome& record, const LastAction& lastAction) {
    std::map<std::string, ExportReport::Count> counts;
    for (const auto& [op, count] : original.operatorCounts())
        counts[op].before = count;
    for (const auto& [op, count] : model.operatorCounts())
        counts[op].after = count;
    // A rise of the opset may bring further nodes.
    std::vector<std::pair<std::string, ExportReport::Count>> rows(
        std::from_range, lastAction.exported ? lastAction.exported->report.operators : counts);
    std::ranges::stable_sort(rows, {}, [](const auto& row) {
        return std::pair(row.second.after <= row.second.before,
                         -std::abs(static_cast<std::int64_t>(row.second.after - row.second.before)));
    });
    Page page(model, "Operators");
    for (const auto& [op, count] : rows)
        if (count.before != count.after)
            page.row(formatted("{} → {}", count.before, count.after), Page::text(op.substr(op.rfind('.') + 1)));
    if (const std::string dropped = record.droppedText(); !dropped.empty())
        page.wideRow(Page::text(dropped + "."));
    return page.html();
}

QString checksPage(const Model& model, const Outcome& record, const LastAction& lastAction) {
    Page page(model, "Checked");
    if (const auto& exported = lastAction.exported) {
        const CheckResult& whole = exported->wholeModel;
        const std::string text = "The written file against the source: " + whole.text() + ".";
        page.wideRow((whole.answer == CheckResult::Answer::Same ? Page::text("✓ " + text) : doubt(text)) +
                     " <span class='faint'>" + Page::text(whole.figures()) + "</span>");
        if (exported->asShrunk)
            page.wideRow(Page::text("The file against the shrunk model: " + exported->asShrunk->text() + "."));
        page.wideRow(Page::text(exported->needsText));
        if (exported->report.passedChecker)
            page.wideRow("✓ It passes the ONNX checker.");
        for (const std::string& warning : exported->report.warnings)
            page.wideRow(doubt("Warning: " + warning));
    }
    for (const Outcome::Edited& edit : record.edits) {
        const std::string text = formatted("{}. {}{}", edit.description, edit.claim,
                                           edit.check ? " Check: " + edit.check->text() + "." : "");
        page.wideRow(edit.check && edit.check->answer != CheckResult::Answer::Same ? doubt(text) : Page::text(text));
    }
    if (record.confirmed > 0)
        page.wideRow(
            Page::text(formatted("✓ {} the same result. The largest difference is {:.2g}.",
                                 counted(record.confirmed, "match gives", "matches give"), record.largestError)));
    for (const Outcome::MatchCheck& match : record.unchecked)
        page.wideRow(
            doubt(formatted("{} at {} is applied, but {}.", match.fusion, quote(match.node), match.check.text())));
    if (!lastAction.exported)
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

QString leftPage(const Survey& survey, Outcome record, const LastAction& lastAction, std::vector<MatchKey>& places) {
    record.leftOut.insert_range(record.leftOut.begin(), lastAction.outcome.leftOut);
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
    // One that made the whole model wrong is an exception by now.
    for (const Outcome::MatchCheck& match : lastAction.outcome.leftOut)
        if (survey.applicable(survey.revision().registry->findFusion(match.fusion)).empty())
            page.wideRow(
                doubt(formatted("{} at {} was left out: {}.", match.fusion, quote(match.node), match.check.text())));
    if (places.empty())
        page.wideRow("No match and no near miss is left.");
    return page.html();
}

std::string headlineOf(const EditSession& session, const LastAction& lastAction) {
    if (const auto& exported = lastAction.exported) {
        const ExportReport& report = exported->report;
        return formatted(
            "Wrote {} ({}{}): {} → {}, opset {}", printable(report.path.filename().string()), byteSize(report.bytes),
            report.dataPath.empty() ? "" : ", weights in " + printable(report.dataPath.filename().string()),
            report.nodes.before, counted(report.nodes.after, "node"), report.opset.after);
    }
    const std::size_t applied = std::ranges::fold_left(session.record().applied | std::views::values, 0UZ, std::plus());
    const std::size_t edits = session.record().edits.size();
    return formatted("Applied {}{}: {} → {}", counted(applied, "match", "matches"),
                     edits == 0 ? "" : " and " + counted(edits, "edit"), session.original().operatorCount(),
                     counted(session.model().operatorCount(), "node"));
}

} // namespace

Summary::Summary(const EditSession& session, const Survey& survey, const LastAction& lastAction)
    : headline(qt(headlineOf(session, lastAction))),
      pages{operatorsPage(session.original(), session.model(), session.record(), lastAction),
            checksPage(session.model(), session.record(), lastAction),
            leftPage(survey, session.record(), lastAction, places)} {}

} // namespace fuselens::ui
