// `fuselens profile` times a model and each of its nodes.
#include "core/probe/profile.h"

#include "app/options.h"
#include "core/base/text.h"
#include "core/files/read.h"

namespace fuselens::app {
namespace {

Report profile(const Arguments& arguments) {
    constexpr std::size_t listed = 20;
    std::vector<std::string> names{printable(arguments.text(option::model), 1000)};
    std::vector<Model> models{readModel(arguments.text(option::model))};
    if (arguments.has(option::otherModel)) {
        names.push_back(printable(arguments.text(option::otherModel), 1000));
        models.push_back(readModel(arguments.text(option::otherModel)));
    }
    ProgressBar bar;
    const RunSettings options = runSettingsIn(arguments, models.front(), bar.progress());
    Profile times;
    try {
        times = Profile::of(models, options);
    } catch (const Error& error) {
        throw Error("Cannot profile {}: {}", joined(names, " and "), error.what());
    }

    Report report{times.summary(names) + (times.nodes.empty() ? "" : formatted("Slowest nodes of {}\n", names.back())),
                  {{"sizes", times.sizes},
                   {"latencies", Json::array()},
                   {"nodes", Json::array()},
                   {"elsewhere", times.elsewhere},
                   {"by_definition", times.byDefinition}}};
    for (const Latency& latency : times.latencies)
        report.json["latencies"].push_back({{"median", latency.median},
                                            {"lower_quartile", latency.lowerQuartile},
                                            {"upper_quartile", latency.upperQuartile},
                                            {"runs", latency.runs},
                                            {"ratio", latency.ratio},
                                            {"ratio_interval", latency.ratioInterval}});
    const Model& model = models.back();
    for (const Profile::NodeTime& time : times.nodes | std::views::take(listed))
        report.text += formatted("  {:>9} {:5.1f}%  {:34} {}\n", durationText(time.seconds),
                                 100 * time.seconds / times.total(), time.what(), model.label(time.node));
    for (const auto& [node, seconds, fused, kernel] : times.nodes)
        report.json["nodes"].push_back({{"node", model.label(node)},
                                        {"operator", model[node].op},
                                        {"seconds", seconds},
                                        {"kernel", kernel},
                                        {"fused", labelsOf(model, fused)}});
    addInputs(report, *options.origins);
    return report;
}

const BuiltIn<Command> profileCommand([] {
    return Command{"profile",
                   "Time a model and its nodes, or one model against another",
                   {option::model, option::otherModel, option::inputs, option::preprocess, option::dims},
                   profile,
                   /*runsModels=*/true};
});

} // namespace
} // namespace fuselens::app
