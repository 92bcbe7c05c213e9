// `fuselens shrink` lowers the precision of as many nodes as a budget of error allows.
#include "app/names.h"
#include "app/options.h"
#include "core/model/graph/source.h"
#include "core/shrink/forms/precision.h"
#include "core/shrink/shrinking.h"

namespace fuselens::app {
namespace {

Option precisionOption() {
    const auto nameOf = [](const Precision* precision) { return precision->traits.name; };
    return {.name = "--to",
            .type = takes::text,
            .help = "The precision",
            .isRequired = true,
            .choices = {std::from_range, Precision::all() | std::views::transform(nameOf)}};
}

const Option minCosine{.name = "--min-cosine",
                       .type = takes::number,
                       .form = "C",
                       .help = "What every output must keep; 0.99 by default",
                       .range = {0, 1},
                       .excludes = {"--no-verify"}};
const Option shrunkNodes{"--nodes", takes::texts, "A,B", "Shrink just these nodes"};

Report shrink(const Arguments& arguments) {
    // Unlike in `fuse`, --dim says what to run with, and fixes nothing.
    EditSession session(
        EditSession::read(arguments.text(option::model), Registry::builtIn()->targetFor(*RuntimeChoice::current())));
    const Model model = session.model();
    ProgressBar bar;
    ShrinkOptions options{
        arguments.text(precisionOption()), arguments.number(minCosine).value_or(ShrinkOptions::usualMinCosine),
        nodesAt(model,
                {std::from_range, Names(model).listsIn(arguments.list(shrunkNodes)) |
                                      std::views::transform([](const std::string& name) { return Place{name}; })}),
        !arguments.has(option::noVerify), runSettingsIn(arguments, model, bar.progress())};
    const Shrinking found = withFileInErrors("shrink", arguments.text(option::model), [&] {
        return Shrinking::find(model, session.revision().targetEntry(), options);
    });

    const auto seconds = [](const Shrinking::Figures& figures) {
        return figures.latency ? Json(figures.latency->median) : Json();
    };
    std::uint64_t bytes = 0;
    for (const auto& file : model.source().files)
        bytes += file->size();
    Report report{found.summary(model),
                  {{"output", nullptr},
                   {"data", nullptr},
                   {"cosine", found.cosine ? Json(*found.cosine) : Json()},
                   {"weak", !found.weakness().empty()},
                   {"narrowed", labelsOf(model, found.lowered)},
                   {"kept", Json::array()},
                   {"reasons", Json::array()},
                   {"bytes", {{"before", bytes}, {"after", nullptr}}},
                   {"latency",
                    {{"before", seconds(found.before)},
                     {"after", seconds(found.after)},
                     {"ratio", found.after.latency ? Json(found.after.latency->ratio) : Json()},
                     {"ratio_interval", found.after.latency ? Json(found.after.latency->ratioInterval) : Json()}}},
                   {"warnings", Json::array()},
                   {"needs_runtime", nullptr},
                   {"needs_onnx_runtime", nullptr}},
                  found.edit ? ExitCode::Done : ExitCode::ResultsDiffer};
    addInputs(report, *options.run.origins);
    addMeasures(report.json, found.quality.value_or(Quality()));
    if (found.quality)
        report.text += found.quality->worstText();
    constexpr std::ptrdiff_t listed = 10;
    for (const auto [index, kept] : std::views::enumerate(found.kept)) {
        report.json["kept"].push_back(model.label(kept.node));
        report.json["reasons"].push_back(kept.reason);
        if (index <= listed)
            report.text += index == listed ? formatted("… and {} more\n", found.kept.size() - listed)
                                           : formatted("Kept {}: {}\n", model.label(kept.node), kept.reason);
    }
    if (!found.edit) {
        report.text += "Nothing was written.\n";
        return report;
    }
    session.perform(*found.edit, bar.progress());
    CheckedExportOptions how = exportOptionsIn(arguments, bar.progress());
    how.inputs = {std::from_range, options.run.inputs | std::views::take(1)};
    how.measuresShrinking = false;
    const CheckedExport exported = session.exportTo(arguments.text(option::output), how);
    report.text += exported.report.summary() + formatted("{}\nThe file against the shrunk model: {}\n",
                                                         exported.needsText, exported.wholeModel.text());
    addNeeds(report.json, exported, session.revision());
    report.json["output"] = exported.report.path.string();
    report.json["data"] = exported.report.dataPath.empty() ? Json() : Json(exported.report.dataPath.string());
    report.json["bytes"]["after"] = exported.report.bytes;
    report.json["warnings"] = exported.report.warnings;
    if (!found.emptyOutputs.empty())
        report.json["warnings"].push_back(found.weakness());
    return report;
}

const BuiltIn<Command> shrinkCommand([] {
    return Command{"shrink",
                   "Lower the precision as far as a budget of error allows",
                   {option::model, option::output, precisionOption(), minCosine, shrunkNodes, option::inputs,
                    option::preprocess, option::dims,
                    option::noVerify.withHelp("Shrink all, without measuring or checking"), option::weights},
                   shrink,
                   /*runsModels=*/true};
});

} // namespace
} // namespace fuselens::app
