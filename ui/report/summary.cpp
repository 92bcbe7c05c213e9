#include "ui/report/summary.h"

#include "core/base/text.h"
#include "core/session/unfused.h"

#include <algorithm>

namespace fuselens::ui {
namespace {

using Lines = std::vector<Summary::Line>;

Summary::Line doubt(std::string text) {
    return {std::move(text), true};
}

Lines operatorLines(const Model& original, const Model& model, const Outcome& record, const LastAction& lastAction) {
    std::map<std::string, ExportReport::Count> counts;
    for (const auto& [op, count] : original.operatorCounts())
        counts[op].before = count;
    for (const auto& [op, count] : model.operatorCounts())
        counts[op].after = count;
    // An export has its own counts, since raising the opset may add nodes.
    std::vector<std::pair<std::string, ExportReport::Count>> rows(
        std::from_range, lastAction.exported ? lastAction.exported->report.operators : counts);
    std::ranges::stable_sort(rows, {}, [](const auto& row) {
        return std::pair(row.second.after <= row.second.before,
                         -std::abs(static_cast<std::int64_t>(row.second.after - row.second.before)));
    });
    Lines lines;
    for (const auto& [op, count] : rows)
        if (count.before != count.after)
            lines.push_back(
                {.text = op.substr(op.rfind('.') + 1), .count = formatted("{} → {}", count.before, count.after)});
    if (const std::string dropped = record.droppedText(); !dropped.empty())
        lines.push_back({dropped + "."});
    return lines;
}

Lines checkLines(const Outcome& record, const LastAction& lastAction) {
    Lines lines;
    if (const auto& exported = lastAction.exported) {
        const CheckResult& whole = exported->wholeModel;
        const std::string text = "The written file against the source: " + whole.text() + ".";
        const bool isSame = whole.answer == CheckResult::Answer::Same;
        lines.push_back({(isSame ? "✓ " : "") + text, !isSame, whole.figures()});
        if (!exported->runtime.empty())
            lines.push_back({.remark = "Runtime: " + exported->runtime});
        if (exported->asShrunk)
            lines.push_back({"The file against the shrunk model: " + exported->asShrunk->text() + "."});
        lines.push_back({exported->needsText});
        if (exported->report.passedChecker)
            lines.push_back({"✓ It passes the ONNX checker."});
        for (const std::string& warning : exported->report.warnings)
            lines.push_back(doubt("Warning: " + warning));
    }
    for (const Outcome::Edited& edit : record.edits) {
        const std::string text = formatted("{}. {}{}", edit.description, edit.claim,
                                           edit.check ? " Check: " + edit.check->text() + "." : "");
        lines.push_back({text, edit.check && edit.check->answer != CheckResult::Answer::Same});
    }
    if (record.confirmed > 0)
        lines.push_back({formatted("✓ {} the same result. The largest difference is {:.2g}.",
                                   counted(record.confirmed, "match gives", "matches give"), record.largestError)});
    for (const Outcome::MatchCheck& match : record.unchecked)
        lines.push_back(
            doubt(formatted("{} at {} is applied, but {}.", match.fusion, quote(match.node), match.check.text())));
    if (!lastAction.exported)
        lines.push_back({.remark = "The file has not been checked yet. Export does that."});
    return lines;
}

/// Explains why applicable matches of this fusion are still in the model.
std::string reasonOf(const Fusion& fusion, const Outcome& outcome) {
    const auto leftOut = std::ranges::find(outcome.leftOut, fusion.name, &Outcome::MatchCheck::fusion);
    if (leftOut != outcome.leftOut.end())
        return formatted("left out, since at {} the result {}", quote(leftOut->node), leftOut->check.text());
    return fusion.assumes.empty() ? "not applied" : "it runs only when chosen, since it assumes that " + fusion.assumes;
}

Lines remainingLines(const Survey& survey, Outcome record, const LastAction& lastAction,
                     std::vector<MatchKey>& places) {
    record.leftOut.insert_range(record.leftOut.begin(), lastAction.outcome.leftOut);
    Lines lines;
    for (const Unfused& left : costlyUnfused(survey.revision(), survey.fusions()))
        lines.push_back(doubt(left.text()));
    for (const auto group : survey.groups()) {
        const Finding& first = *group.front();
        const Fusion& fusion = *first.key.fusion;
        constexpr std::array kinds{"found", "blocked", "missed", "left alone", "passed over", "slower"};
        const std::string title =
            formatted("{}, {} {}", fusion.name, group.size(), kinds.at(static_cast<std::size_t>(first.kind)));
        lines.push_back({.text = first.kind == Finding::Kind::Applicable ? reasonOf(fusion, record) : first.reason,
                         .group = title});
        places.push_back(first.key);
    }
    for (const Fusion* fusion : survey.revision().registry->fusions())
        if (!std::ranges::contains(survey.fusions(), fusion))
            lines.push_back({fusion->name + " is switched off."});
    // A match that made the whole model wrong has been excluded since, so it no longer counts as applicable.
    for (const Outcome::MatchCheck& match : lastAction.outcome.leftOut)
        if (survey.applicable(survey.revision().registry->findFusion(match.fusion)).empty())
            lines.push_back(
                doubt(formatted("{} at {} was left out: {}.", match.fusion, quote(match.node), match.check.text())));
    if (places.empty())
        lines.push_back({"No match and no near miss is left."});
    return lines;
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
    : headline(headlineOf(session, lastAction)),
      columns{Column{"Operators", operatorLines(session.original(), session.model(), session.record(), lastAction)},
              Column{"Checked", checkLines(session.record(), lastAction)},
              Column{"Left", remainingLines(survey, session.record(), lastAction, places)}} {}

} // namespace fuselens::ui
