#include "app/commands.h"
#include "app/names.h"
#include "core/base/text.h"
#include "core/files/read.h"
#include "ui/window/entry.h"

#include <algorithm>

namespace fuselens::app {

namespace {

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

} // namespace

Report render(const Arguments& arguments) {
    const auto fusions = arguments.fusions();
    const Revision revision = arguments.open().revision();
    Viewpoint viewpoint = Viewpoint::on(revision.model, graphLabelled(revision.model, arguments.graph));
    for (const auto& [name, member] : allDetails)
        viewpoint.details.*member = (viewpoint.details.*member || std::ranges::contains(arguments.shown, name)) &&
                                    !std::ranges::contains(arguments.hidden, name);
    if (!arguments.fold.empty())
        viewpoint.folding.base = arguments.fold == "repeats" ? Folding::Base::Repeats : Folding::Base::Everything;
    if (!arguments.nodes.empty())
        viewpoint.focus = selectionOf(revision.model, viewpoint.graph, Names(revision.model).listsIn(arguments.nodes));
    ProgressBar bar;
    if (!arguments.match.empty())
        ui::renderMatch(revision, arguments.placeNamed(arguments.match, "--match"), viewpoint.details, arguments.output,
                        bar.progress());
    else if (arguments.secondModel.empty())
        ui::renderGraph(revision, fusions, viewpoint, arguments.output, bar.progress());
    else
        ui::renderComparison({revision.model, readModel(arguments.secondModel)}, arguments.output, bar.progress());
    return {formatted("Wrote {}\n", printable(arguments.output, 1000)), {{"output", arguments.output}}};
}

} // namespace fuselens::app
