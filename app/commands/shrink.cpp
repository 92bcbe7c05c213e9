// `fuselens shrink` fuses a model, and then gives each layer the lowest precision that the budgets allow.
#include "app/fusion_options.h"
#include "app/names.h"
#include "core/base/progress_parts.h"
#include "core/model/graph/source.h"
#include "core/shrink/shrinker.h"

#include <algorithm>

namespace fuselens::app {
namespace {

const Option precisionOption{
    .name = "--to",
    .type = takes::text,
    .help = "The lowest precision to use; without it, all that the target runs are mixed",
    .choices = {std::from_range, precisionNames | std::views::transform([](auto name) { return std::string(name); })}};
const Option shrunkNodes{"--nodes", takes::texts, "A,B", "Shrink just these nodes, and fuse nothing"};
const Option pinOption{"--pin", takes::texts, "NODE=FORM", "Give this node's layer a form, or keep it with float32",
                       "pins"};
const Option noFuse{"--no-fuse", takes::nothing, "", "Shrink the graph as it is, without fusing first"};

/// The options that need no model.
ShrinkOptions wishesIn(const Arguments& arguments) {
    ShrinkOptions options = limitsIn(arguments);
    options.precision = arguments.text(precisionOption);
    options.runs = !arguments.has(option::noVerify);
    if (!options.runs && options.precision.empty())
        throw UsageError("--no-verify measures nothing to choose forms by, so it needs --to.");
    return options;
}

void addNamedNodes(ShrinkOptions& options, const Arguments& arguments, const Model& model) {
    const Names names(model);
    for (const std::string& name : names.listsIn(arguments.list(shrunkNodes)))
        options.nodes.push_back(Place{name}.nodeIn(model));
    for (const std::string& text : arguments.list(pinOption)) {
        const std::size_t equals = text.rfind('=');
        if (equals == std::string::npos)
            throw UsageError("--pin takes a node and a form, as in lm_head=int8-blocks, and not {}.", quote(text));
        options.pins[Place{text.substr(0, equals)}.nodeIn(model)] = text.substr(equals + 1);
    }
}

/// Lists the layers that did not get the lowest form, and the nodes that had no choice.
void addLayers(Report& report, const Shrinking& found, const Model& model) {
    constexpr std::size_t listed = 10;
    std::vector<std::string> lines;
    for (const Shrinking::Part& part : found.parts)
        report.json["layers"].push_back({{"nodes", labelsOf(model, part.nodes)},
                                         {"form", part.form},
                                         {"bytes", part.bytes},
                                         {"share", part.share ? Json(*part.share) : Json()},
                                         {"reason", part.reason}});
    std::vector<Shrinking::Part> sensitive = found.parts;
    std::ranges::stable_sort(sensitive, std::greater(), &Shrinking::Part::shareAtLowest);
    for (const Shrinking::Part& part : sensitive)
        if (part.isLowered && !part.reason.empty())
            lines.push_back(formatted("{} is {}: {}\n", model.label(part.nodes.front()), part.form, part.reason));
    std::vector<std::string> keptLines;
    for (const auto& [node, reason] : found.kept()) {
        report.json["kept"].push_back(model.label(node));
        report.json["reasons"].push_back(reason);
        keptLines.push_back(formatted("Kept {}: {}\n", model.label(node), reason));
    }
    for (const auto* some : {&lines, &keptLines})
        report.text += joined(*some | std::views::take(listed) | std::ranges::to<std::vector>(), "") +
                       (some->size() > listed ? formatted("… and {} more\n", some->size() - listed) : "");
}

Report reportOf(const Shrinking& found, const Model& model, const Inputs& inputs) {
    Report report{found.summary(),
                  {{"cosine", found.cosine() ? Json(*found.cosine()) : Json()},
                   {"weak", !found.weakness().empty()},
                   {"narrowed", labelsOf(model, found.lowered())},
                   {"kept", Json::array()},
                   {"reasons", Json::array()},
                   {"layers", Json::array()},
                   {"bytes", {{"before", model.source().bytes()}, {"after", nullptr}}},
                   {"latency", latencyJson(found.before.latency.value_or(Latency()).median, found.after.latency)}}};
    addInputs(report, inputs);
    addMeasures(report.json, found.quality.value_or(Quality()));
    if (found.quality)
        report.text += found.quality->worstText();
    addLayers(report, found, model);
    return report;
}

/// Throws WrongExport if a match turns out to make the whole model wrong.
Report fuseAndShrink(EditSession session, ShrinkOptions options, const Arguments& arguments, const Progress& progress) {
    std::string prepared;
    if (!arguments.has(noFuse) && !arguments.has(shrunkNodes)) {
        const Progress fusing = partOf(progress, 0.02, 0.06);
        for (const Edit& edit : editsBeforeShrinking(session.model())) {
            session.perform(edit, fusing);
            prepared += formatted("First: {}\n", edit.description());
        }
        if (wantsFusing(options, session.revision().targetEntry()))
            session.perform(steps::ApplyAll::byDefault(session.registry().fusions()), fusing);
    }
    const Model model = session.model();
    const std::size_t matches = std::ranges::fold_left(session.record().applied | std::views::values, 0UZ, std::plus());
    addNamedNodes(options, arguments, model);
    options.run.progress = partOf(progress, 0.06, 0.9);
    const Shrinking found = withFileInErrors("shrink", arguments.text(option::model), [&] {
        return Shrinker(model, session.revision().targetEntry(), options).find();
    });
    Report report = reportOf(found, model, *options.run.origins);
    if (!found.isMet) {
        addNothingWritten(report);
        return report;
    }
    const Progress writing = partOf(progress, 0.9, 1);
    if (found.edit)
        session.perform(*found.edit, writing.as("Rewriting the layers"));
    CheckedExportOptions how = exportOptionsIn(arguments, writing);
    how.inputs = {std::from_range, options.run.inputs | std::views::take(1)};
    how.measuresShrinking = false;
    const CheckedExport exported = session.exportTo(arguments.text(option::output), how);
    if (matches > 0)
        prepared += formatted("First: Apply all, with {}\n", counted(matches, "match", "matches"));
    report.text +=
        prepared + exported.report.summary() +
        formatted("{}\nThe file against the shrunk model: {}\n", exported.needsText, exported.wholeModel.text());
    addWritten(report.json, exported, session.revision());
    report.json["bytes"]["after"] = exported.report.bytes;
    if (!found.emptyOutputs.empty())
        report.json["warnings"].push_back(found.weakness());
    if (arguments.has(option::saveRecipe)) {
        session.recipe().write(arguments.text(option::saveRecipe));
        report.text += formatted("Wrote {}\n", printable(arguments.text(option::saveRecipe), 1000));
    }
    return report;
}

Report shrink(const Arguments& arguments) {
    ShrinkOptions options = wishesIn(arguments);
    EditSession session = FusionOptions(arguments).open(/*checks=*/true, /*fixesSizes=*/false);
    requireDestination(session.original(), arguments.text(option::output));
    requireFurtherFile(arguments, option::saveRecipe, "recipe", session.original());
    ProgressBar bar;
    options.run = runSettingsIn(arguments, session.model(), partOf(bar.progress(), 0, 0.02));
    session.checkOn({std::from_range, options.run.inputs | std::views::take(1)});
    return withoutWrongMatches(session, [&] { return fuseAndShrink(session, options, arguments, bar.progress()); });
}

const BuiltIn<Command> shrinkCommand([] {
    std::vector options{option::model, option::output, precisionOption, option::inputs, option::preprocess};
    for (Option budget : option::budgets()) {
        budget.excludes = {"--no-verify"};
        options.push_back(std::move(budget));
    }
    options.append_range(std::vector{
        option::maxSize, option::target(), shrunkNodes, pinOption, noFuse, option::dims, option::freezeInitializers,
        option::noVerify.withHelp("Shrink all, without measuring or checking"), option::weights, option::saveRecipe});
    return Command{"shrink", "Lower the precision as far as a budget of error or size allows", options, shrink,
                   /*runsModels=*/true};
});

} // namespace
} // namespace fuselens::app
