// `fuselens optimize` measures which steps pay, and writes the best model that meets the budgets.
#include "app/fusion_options.h"
#include "core/base/progress_parts.h"
#include "core/model/graph/source.h"
#include "core/optimize/evidence.h"
#include "core/optimize/optimizer.h"
#include "ui/window/entry.h"

namespace fuselens::app {
namespace {

const Option aimOption{.name = "--for",
                       .type = takes::text,
                       .help = "Whether to choose the fastest model that meets the budgets, or the smallest",
                       .keyword = "aim",
                       .byDefault = "speed",
                       .choices = {"speed", "size"}};
const Option timeLimit{.name = "--time-limit",
                       .type = takes::number,
                       .form = "SECONDS",
                       .help = "End the search after this time, and write the best model so far",
                       .range = {0, 1e9}};
const Option plotFile{"--plot", takes::file, "FILE.svg", "Also write the plot of the candidates"};

Json latencyOf(const Optimization& found, const Candidate& candidate, std::size_t workload) {
    if (!candidate.timing)
        return latencyJson(0, {});
    Latency latency = candidate.timing->byWorkload.at(workload);
    latency.median = found.secondsOf(candidate, workload);
    return latencyJson(found.secondsOf(found.candidates.front(), workload), latency);
}

Json candidateJson(const Optimization& found, std::size_t index) {
    const Candidate& candidate = found.candidates[index];
    Json json{{"name", candidate.name},
              {"bytes", candidate.bytes},
              {"latency", candidate.timing ? Json(found.secondsOf(candidate, 0)) : Json()},
              {"speed", candidate.timing ? Json(candidate.timing->speed()) : Json()},
              {"meets_budgets", candidate.meetsBudgets},
              {"assumes", candidate.assumes},
              {"chosen", index == found.chosen}};
    addMeasures(json, candidate.rounding ? *candidate.rounding->quality : Quality());
    json.erase("worst_samples");
    return json;
}

Report reportOf(const Optimization& found) {
    const Candidate none;
    const Candidate& best = found.chosen ? found.candidates[*found.chosen] : none;
    Report report{summaryOf(found),
                  {{"bytes", {{"before", found.start.original().source().bytes()}, {"after", nullptr}}},
                   {"latency", latencyOf(found, best, 0)},
                   {"latencies", Json::object()},
                   {"whole_model", nullptr},
                   {"candidates", Json::array()},
                   {"trials", Json::array()},
                   {"traces", found.traces},
                   {"weak", best.rounding && !best.rounding->weakness().empty()},
                   {"complete", found.isComplete}}};
    for (const auto [workload, name] : std::views::enumerate(found.workloads))
        report.json["latencies"][name] = latencyOf(found, best, workload);
    for (std::size_t index = 0; index < found.candidates.size(); ++index)
        report.json["candidates"].push_back(candidateJson(found, index));
    for (const auto& [change, timing, isTaken] : found.trials)
        report.json["trials"].push_back({{"change", change}, {"speed", timing.speed()}, {"taken", isTaken}});
    addMeasures(report.json, best.rounding ? *best.rounding->quality : Quality());
    return report;
}

/// The model is in its place by now, so a failure here is only a warning.
void writeFurtherFile(Report& report, const std::string& path, const std::function<void()>& write) try {
    if (path.empty())
        return;
    write();
    report.text += formatted("Wrote {}\n", printable(path, 1000));
} catch (const Error& failure) {
    report.text += formatted("Warning: {}\n", failure.what());
    report.json["warnings"].push_back(failure.what());
}

/// Throws WrongExport if a match turns out to make the whole model wrong.
Report optimizeAndWrite(const EditSession& start, const OptimizeOptions& options, const FusionOptions& fusions,
                        const Arguments& arguments, const Progress& writing) {
    const auto found = std::make_shared<Optimization>(
        withFileInErrors("optimize", arguments.text(option::model), [&] { return optimize(start, options); }));
    Report report = reportOf(*found);
    addInputs(report, *options.limits.run.origins);
    if (!found->chosen) {
        addNothingWritten(report);
        return report;
    }
    const EditSession session = found->apply(*found->chosen, writing);
    const bool rounds = found->candidates[*found->chosen].rounds();
    CheckedExportOptions how = exportOptionsIn(arguments, writing);
    how.inputs = rounds ? start.revision().inputs : options.limits.run.inputs;
    how.measuresShrinking = false;
    const CheckedExport exported = session.exportTo(arguments.text(option::output), how);
    report.text +=
        formatted("Wrote {} ({})\n", printable(exported.report.path.string(), 1000), byteSize(exported.report.bytes));
    if (!exported.report.dataPath.empty())
        report.text += formatted("Its weights are in {}\n", printable(exported.report.dataPath.string(), 1000));
    for (const std::string& warning : exported.report.warnings)
        report.text += formatted("Warning: {}\n", warning);
    report.text += formatted("{}\nThe file against the {}: {}\n", exported.needsText,
                             rounds ? "measured model" : "source", exported.wholeModel.text());
    addWritten(report.json, exported, session.revision());
    report.json["bytes"]["after"] = exported.report.bytes;
    report.json["whole_model"] = jsonOf(exported.wholeModel);

    const std::string recipe = arguments.text(option::saveRecipe);
    const std::string plot = arguments.text(plotFile);
    const std::string page = arguments.text(option::report);
    writeFurtherFile(report, recipe, [&] { session.recipe().write(recipe); });
    writeFurtherFile(report, plot, [&] { ui::renderTradeOff(*found, plot); });
    writeFurtherFile(report, page, [&] {
        MatchTimer timer({.dims = options.limits.run.dims, .inputs = options.limits.run.inputs});
        ui::writeReportWithoutDisplay(session, fusions.fusions(), {.exported = exported, .optimization = found},
                                      arguments.typed, found->workloads.empty() ? nullptr : &timer, page, writing);
    });
    return report;
}

Report optimizeModel(const Arguments& arguments) {
    OptimizeOptions options{.limits = limitsIn(arguments),
                            .aim = arguments.text(aimOption) == "size" ? Aim::Size : Aim::Speed,
                            .with = arguments.list(option::with)};
    if (const auto seconds = arguments.number(timeLimit))
        options.timeLimit.emplace(*seconds);
    const FusionOptions fusions(arguments);
    options.fusions.assign_range(fusions.fusions() | std::views::transform(&Fusion::name));
    EditSession session = fusions.open(/*checks=*/true, /*fixesSizes=*/false);
    requireDestination(session.original(), arguments.text(option::output));
    requireFurtherFile(arguments, option::report, "report", session.original());
    requireFurtherFile(arguments, option::saveRecipe, "recipe", session.original());
    requireFurtherFile(arguments, plotFile, "plot", session.original());
    ProgressBar bar;
    RunSettings& run = options.limits.run;
    run = runSettingsIn(arguments, session.model(), partOf(bar.progress(), 0, 0.02));
    session.checkOn({std::from_range, run.inputs | std::views::take(1)});
    return withoutWrongMatches(session, [&] {
        run.progress = partOf(bar.progress(), 0.02, 0.9);
        return optimizeAndWrite(session, options, fusions, arguments, partOf(bar.progress(), 0.9, 1));
    });
}

const BuiltIn<Command> optimizeCommand([] {
    std::vector options{option::model, option::output, option::inputs, option::preprocess};
    options.append_range(option::budgets());
    options.append_range(std::vector{option::maxSize, aimOption, option::target(), option::dims, timeLimit,
                                     option::report, plotFile, option::saveRecipe, option::with, option::skip,
                                     option::except, option::rules, option::keepOpset, option::freezeInitializers,
                                     option::weights});
    return Command{"optimize", "Write the fastest model that is still right, chosen by measuring", options,
                   optimizeModel, /*runsModels=*/true};
});

} // namespace
} // namespace fuselens::app
