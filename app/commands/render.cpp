// `fuselens render` draws a model, a match, or two models side by side into a file.
#include "app/fusion_options.h"
#include "app/names.h"
#include "core/base/text.h"
#include "core/files/read.h"
#include "core/picture/outline/viewpoint.h"
#include "ui/window/entry.h"

#include <algorithm>

namespace fuselens::app {
namespace {

Option detailsOption(const char* name, const char* help) {
    return {.name = name,
            .type = takes::words,
            .form = "A,B",
            .help = help,
            .choices = {std::from_range, allDetails | std::views::transform(&Detail::name)}};
}

const Option beside{.name = "MODEL_B",
                    .type = takes::model,
                    .help = "Draw this beside it, with the differences marked",
                    .keyword = "other",
                    .excludes = {"--graph", "--fold", "--nodes", "--match", "--show", "--hide", "--layout"}};
const Option pictureFile{
    .name = "-o,--output", .type = takes::file, .help = "The .svg, .png or .pdf file to write", .isRequired = true};
const Option drawnGraph{"--graph", takes::text, "", "Draw this body or function instead of the main graph"};
const Option fold{.name = "--fold",
                  .type = takes::text,
                  .help = "Draw each module as one card; with repeats, the first repeated block is open",
                  .choices = {"repeats", "modules"}};
const Option drawnLayout{
    .name = "--layout",
    .type = takes::text,
    .help = "The direction of the data; with columns, a tall folded graph continues in further columns",
    .choices = {std::from_range, orientationNames}};
const Option drawnNodes{"--nodes", takes::texts, "A,B", "Draw just the nodes whose names start so"};
const Option drawnMatch{.name = "--match",
                        .type = takes::text,
                        .form = "FUSION@VALUE",
                        .help = "Draw this match before and after",
                        .excludes = {"--graph", "--fold", "--nodes", "--layout"}};
const Option show = detailsOption("--show", "Draw these too");
const Option hide = detailsOption("--hide", "Leave these out");

GraphId graphLabelled(const Model& model, const std::string& label) {
    for (const GraphId graph : model.graphs())
        if (label.empty() || label == model.label(graph) || label == model[graph].name)
            return graph;
    throw Error("There is no graph {}. There are {}.", quote(label),
                joined(model.graphs(), ", ", [&](GraphId graph) { return quote(model.label(graph)); }));
}

Focus selectionOf(const Model& model, GraphId graph, const std::vector<std::string>& prefixes) {
    Focus focus{Focus::Reach::Selection};
    for (const std::string& prefix : prefixes) {
        const std::size_t before = focus.nodes.size();
        for (const NodeId node : model.nodes())
            if (model[node].graph == graph && model.label(node).starts_with(prefix))
                focus.nodes.push_back(node);
        if (focus.nodes.size() == before)
            throw Error("No node's name starts with {}.", quote(prefix));
    }
    return focus;
}

Report render(const Arguments& arguments) {
    const std::string output = arguments.text(pictureFile);
    const FusionOptions chosen(arguments);
    const Revision revision = chosen.open().revision();
    Viewpoint viewpoint = Viewpoint::on(revision.model, graphLabelled(revision.model, arguments.text(drawnGraph)));
    for (const auto& [name, member] : allDetails)
        viewpoint.details.*member = (viewpoint.details.*member || std::ranges::contains(arguments.list(show), name)) &&
                                    !std::ranges::contains(arguments.list(hide), name);
    if (arguments.has(fold))
        viewpoint.folding.base = arguments.text(fold) == "repeats" ? Folding::Base::Repeats : Folding::Base::Everything;
    if (arguments.has(drawnLayout))
        viewpoint.details.orientation = static_cast<Orientation>(
            std::ranges::find(orientationNames, arguments.text(drawnLayout)) - orientationNames.begin());
    if (arguments.has(drawnNodes))
        viewpoint.focus =
            selectionOf(revision.model, viewpoint.graph, Names(revision.model).listsIn(arguments.list(drawnNodes)));
    ProgressBar bar;
    if (arguments.has(drawnMatch))
        ui::renderMatch(revision, chosen.placeNamed(arguments.text(drawnMatch), drawnMatch), viewpoint.details, output,
                        bar.progress());
    else if (!arguments.has(beside))
        ui::renderGraph(revision, chosen.fusions(), viewpoint, output, bar.progress());
    else
        ui::renderComparison({revision.model, readModel(arguments.text(beside))}, output, bar.progress());
    return {formatted("Wrote {}\n", printable(output, 1000)), {{"output", output}}};
}

const BuiltIn<Command> renderCommand([] {
    return Command{"render", "Draw a model with its matches highlighted",
                   option::withSearchOptions({option::model, beside, pictureFile, drawnGraph, fold, drawnNodes,
                                              drawnMatch, show, hide, drawnLayout}),
                   render};
});

} // namespace
} // namespace fuselens::app
