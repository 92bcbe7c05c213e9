// `fuselens fuse` applies fusions until none matches, checks each and the whole, and writes the model.
#include "app/fusion_options.h"
#include "app/left_over.h"
#include "ui/window/entry.h"

#include <algorithm>

namespace fuselens::app {
namespace {

const Option checkLevel{.name = "--check",
                        .type = takes::text,
                        .help = "Run just each match, or the written model as well",
                        .byDefault = "model",
                        .choices = {"matches", "model"},
                        .excludes = {"--no-verify"}};
const Option noBodies{"--no-bodies", takes::nothing, "",
                      "Write your own operators without their functions, for a plugin"};

Json checksJson(const std::vector<Outcome::MatchCheck>& doubts) {
    Json list = Json::array();
    for (const Outcome::MatchCheck& doubt : doubts)
        list.push_back({{"fusion", doubt.fusion}, {"node", doubt.node}, {"proof", jsonOf(doubt.check)}});
    return list;
}

void writeReport(EditSession session, const Arguments& arguments, const FusionOptions& chosen, const Delivery& delivery,
                 const std::vector<Feed>& inputs, const Progress& progress) {
    // The export may have left out further matches.
    for (const MatchPlace& place : delivery.revision.excluded.places())
        if (std::ranges::contains(delivery.outcome.leftOut, place.fusion, &Outcome::MatchCheck::fusion) &&
            !session.revision().excluded.contains(place))
            session.perform(steps::Except{place});
    session.perform(chosen.work(session.revision()), progress);
    MatchTimer timer({.inputs = inputs});
    ui::writeReportWithoutDisplay(session, chosen.fusions(), {delivery.outcome, delivery.exported}, arguments.typed,
                                  arguments.has(option::noVerify) ? nullptr : &timer, arguments.text(option::report),
                                  progress);
}

Report fuse(const Arguments& arguments) {
    const std::string page = arguments.text(option::report);
    const FusionOptions chosen(arguments);
    EditSession session = chosen.open(/*checks=*/true);
    requireFurtherFile(arguments, option::report, "report", session.original());
    ProgressBar bar;
    CheckedExportOptions options = exportOptionsIn(arguments, bar.progress());
    options.runsModel &= arguments.text(checkLevel) == "model";
    options.hasBodies = !arguments.has(noBodies);
    const auto inputs = inputsIn(arguments, session.original(), bar.progress());
    options.inputs = inputs->sets;
    session.checkOn(options.inputs);
    auto [revision, outcome, exported] =
        session.exportAfter(chosen.work(session.revision()), arguments.text(option::output), options);
    keepUntilExit(revision.model);
    // The model is in its place by now, so a failure here is no failure of the command.
    bool hasReport = !page.empty();
    if (hasReport)
        try {
            writeReport(session, arguments, chosen, {revision, outcome, exported}, options.inputs, bar.progress());
        } catch (const Error& failure) {
            exported.report.warnings.emplace_back(failure.what());
            hasReport = false;
        }
    const ExportReport& written = exported.report;
    std::string text = outcome.summary() + exported.summary();
    if (hasReport)
        text += formatted("Wrote {}\n", printable(page, 1000));
    const Dropped& dropped = outcome.dropped;
    Report report{text,
                  {{"target", revision.target},
                   {"applied", outcome.applied},
                   {"dropped",
                    {{"unread_weights", dropped.unreadWeights},
                     {"equal_weights", dropped.equalWeights},
                     {"bytes", dropped.bytes},
                     {"functions", dropped.functions},
                     {"imports", dropped.imports}}},
                   {"proven", outcome.confirmed},
                   {"largest_difference", outcome.largestError},
                   {"unchecked", checksJson(outcome.unchecked)},
                   {"left_out", checksJson(outcome.leftOut)},
                   {"nodes", jsonOf(written.nodes)},
                   {"opset", jsonOf(written.opset)},
                   {"passed_checker", written.passedChecker},
                   {"whole_model", jsonOf(exported.wholeModel)}},
                  outcome.leftOut.empty() ? ExitCode::Done : ExitCode::ResultsDiffer};
    addLeftOver(report, arguments, chosen, session.revision(), revision, outcome);
    addInputs(report, *inputs);
    addWritten(report.json, exported, revision);
    return report;
}

const BuiltIn<Command> fuseCommand([] {
    return Command{"fuse", "Apply fusions, check each, and write the result",
                   option::withSearchOptions({option::model, option::output, option::inputs, option::preprocess,
                                              option::recipe, option::with, option::except, checkLevel,
                                              option::noVerify, option::weights, noBodies, option::report}),
                   fuse, /*runsModels=*/true};
});

} // namespace
} // namespace fuselens::app
