#include "app/commands.h"
#include "core/compare/match_checker.h"
#include "core/fuse/match/site_index.h"
#include "ui/window/entry.h"

#include <algorithm>

namespace fuselens::app {
namespace {

Json checksJson(const std::vector<Outcome::MatchCheck>& doubts) {
    Json list = Json::array();
    for (const Outcome::MatchCheck& doubt : doubts)
        list.push_back({{"fusion", doubt.fusion}, {"node", doubt.node}, {"proof", jsonOf(doubt.check)}});
    return list;
}

/// By name, how often the fusions that run only when chosen could still be applied.
std::map<std::string, std::size_t> offers(const Revision& revision, const std::vector<const Fusion*>& fusions) {
    std::map<std::string, std::size_t> counts;
    const SiteIndex sites(revision.model);
    for (Finder finder(revision.searchOptions()); const Fusion* fusion : fusions)
        if (!fusion->assumes.empty())
            for (const MatchPtr& match : finder.all(revision.model, fusion, sites.candidatesFor(*fusion)))
                if (!match->block && !revision.excluded.against(revision.model, *match))
                    ++counts[fusion->name];
    return counts;
}

void writeReport(EditSession session, const Arguments& arguments, const Delivery& delivery, const Progress& progress) {
    // The export may have left out further matches.
    for (const MatchPlace& place : delivery.revision.excluded.places())
        if (std::ranges::contains(delivery.outcome.leftOut, place.fusion, &Outcome::MatchCheck::fusion) &&
            !session.revision().excluded.contains(place))
            session.perform(steps::Except{place});
    session.perform(arguments.work(session.revision()), progress);
    ui::writeReportWithoutDisplay(session, arguments.fusions(), {delivery.outcome, delivery.exported}, arguments.typed,
                                  arguments.report, progress);
}

} // namespace

Report fuse(const Arguments& arguments) {
    if (!arguments.report.empty() && !arguments.report.ends_with(".html") && !arguments.report.ends_with(".htm"))
        throw UsageError("The name of a report ends in .html, and {} does not.", quote(arguments.report));
    EditSession session = arguments.open(arguments.noVerify ? nullptr : std::make_shared<MatchChecker>());
    if (!arguments.report.empty()) {
        arguments.refuseToReplace(arguments.report, {&session.original()});
        if (std::filesystem::weakly_canonical(std::filesystem::absolute(arguments.report)) ==
            std::filesystem::weakly_canonical(std::filesystem::absolute(arguments.output)))
            throw UsageError("The model and the report need a name each.");
    }
    ProgressBar bar;
    CheckedExportOptions options = arguments.exportOptions(bar.progress());
    options.inputs = arguments.inputSets(session.original());
    session.checkOn(options.inputs);
    auto [revision, outcome, exported] =
        session.exportAfter(arguments.work(session.revision()), arguments.output, options);
    keepUntilExit(revision.model);
    // The model is in its place by now, so a failure here is no failure of the command.
    bool hasReport = !arguments.report.empty();
    if (hasReport)
        try {
            writeReport(session, arguments, {revision, outcome, exported}, bar.progress());
        } catch (const Error& failure) {
            exported.report.warnings.emplace_back(failure.what());
            hasReport = false;
        }
    const ExportReport& written = exported.report;
    std::string text = outcome.summary() + exported.summary();
    if (hasReport)
        text += formatted("Wrote {}\n", printable(arguments.report, 1000));
    const auto offered = arguments.recipe.empty() && outcome.leftOut.empty() ? offers(revision, arguments.fusions())
                                                                             : std::map<std::string, std::size_t>();
    for (const auto& [name, count] : offered)
        text += formatted("--with {} would apply {} more, if {}.\n", name, count,
                          printable(revision.registry->fusion(name).assumes, 1000));
    const Dropped& dropped = outcome.dropped;
    Report report{text,
                  {{"output", written.path.string()},
                   {"data", written.dataPath.empty() ? Json() : Json(written.dataPath.string())},
                   {"target", revision.target},
                   {"applied", outcome.applied},
                   {"dropped",
                    {{"unread_weights", dropped.unreadWeights},
                     {"equal_weights", dropped.equalWeights},
                     {"bytes", dropped.bytes},
                     {"functions", dropped.functions},
                     {"imports", dropped.imports}}},
                   {"offered", offered},
                   {"proven", outcome.confirmed},
                   {"largest_difference", outcome.largestError},
                   {"unchecked", checksJson(outcome.unchecked)},
                   {"left_out", checksJson(outcome.leftOut)},
                   {"nodes", jsonOf(written.nodes)},
                   {"opset", jsonOf(written.opset)},
                   {"passed_checker", written.passedChecker},
                   {"whole_model", jsonOf(exported.wholeModel)},
                   {"warnings", written.warnings}},
                  outcome.leftOut.empty() ? ExitCode::Done : ExitCode::ResultsDiffer};
    addNeeds(report.json, exported, revision);
    return report;
}

} // namespace fuselens::app
