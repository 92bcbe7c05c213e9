// `fuselens support` lists the nodes that a target cannot run, with remedies.
#include "core/probe/support.h"

#include "app/fusion_options.h"
#include "core/edits/conversions.h"
#include "core/edits/cuts.h"
#include "core/edits/edit_json.h"

namespace fuselens::app {
namespace {

/// How to make the edit without the window.
std::string hintFor(const Edit& edit) {
    if (const auto* set = edit.as<edits::SetOpset>())
        return formatted("fuselens edit --opset {}", set->opset);
    if (const auto* cut = edit.as<edits::CutAtOutputs>())
        return "fuselens edit --outputs " + printable(joined(cut->values, ",", &Place::name), 1000);
    return "--json gives it as a step for a recipe";
}

/// Adds what the runtime did, if it has answered.
void addPlacement(Report& report, const Model& model, const Support& found) {
    constexpr std::size_t named = 5;
    const Placement placement = found.placement.value_or(Placement());
    const auto orNull = [](const std::string& text) { return text.empty() ? Json() : Json(text); };
    report.json["answered_by"] = found.placement ? "runtime" : "table";
    report.json["not_asked"] = orNull(found.notAsked);
    report.json["refusal"] = orNull(placement.refusal);
    report.json["on_device"] = labelsOf(model, placement.onDevice);
    report.json["crossings"] = Json::array();
    if (!found.placement)
        report.json["runtime"] = nullptr;
    report.text += found.source() + "\n";
    for (const bool isToCpu : {true, false}) {
        const std::string side = isToCpu ? "CPU" : placement.provider;
        std::vector<std::string> names;
        for (const Placement::Crossing& crossing : placement.crossings)
            if (crossing.isToCpu == isToCpu) {
                names.push_back(printable(model[crossing.value].name));
                report.json["crossings"].push_back({{"value", model[crossing.value].name}, {"to", side}});
            }
        if (!names.empty())
            report.text += formatted("  To {}: {}{}\n", side, joined(names | std::views::take(named), ", "),
                                     names.size() > named ? ", …" : "");
    }
}

Report support(const Arguments& arguments) {
    const EditSession session = FusionOptions(arguments).open();
    const Model& model = session.model();
    const Target& target = session.revision().targetEntry();
    ProgressBar bar;
    Support found = Support::of(model, target, bar.progress());
    found.findRemedies(model, target, bar.progress());
    if (!arguments.has(option::noVerify) && Support::canAsk(*RuntimeChoice::current(), target))
        found.ask(model, {.runtime = modestLimits(), .progress = bar.progress()});

    Report report{"",
                  {{"target", target.name},
                   {"about", target.about},
                   {"runs", found.runs()},
                   {"problem", found.problem.empty() ? Json() : Json(found.problem)},
                   {"unsupported", Json::array()},
                   {"on_cpu", Json::array()},
                   {"remedies", Json::array()}},
                  found.runs() ? ExitCode::Done : ExitCode::ResultsDiffer};
    for (const Support::Group& group : found.groups) {
        for (const NodeId id : group.nodes)
            report.json[group.isOnHost ? "on_cpu" : "unsupported"].push_back({{"node", model.label(id)},
                                                                              {"operator", group.op},
                                                                              {"reason", group.lack.reason},
                                                                              {"cause", group.cause()}});
        constexpr std::size_t named = 3;
        report.text +=
            formatted("{}: {} {}, as {}\n  {}{}\n", group.isOnHost ? "On the CPU" : "Cannot run", group.nodes.size(),
                      printable(group.op), printable(group.lack.reason, 1000),
                      joined(group.nodes | std::views::take(named), ", ", [&](NodeId id) { return model.label(id); }),
                      group.nodes.size() > named ? ", …" : "");
        if (!group.remedy)
            continue;
        const bool isCovered = group.remedy->as<edits::Unfuse>() && !model[group.nodes.front()].domain.empty();
        report.text += formatted("  Remedy: {} ({})\n", group.remedy->description(),
                                 isCovered ? "fuselens edit --unfuse" : hintFor(*group.remedy));
        report.json["remedies"].push_back(
            {{"operator", group.op}, {"reason", group.lack.reason}, {"step", editToJson(*group.remedy)}});
    }
    report.text += found.verdict(target) + "\n";
    addPlacement(report, model, found);
    if (!target.about.empty())
        report.text += formatted("The target: {}\n", printable(target.about, 1000));
    return report;
}

const BuiltIn<Command> supportCommand([] {
    return Command{"support",
                   "List the nodes that a runtime cannot run, or hands to the CPU",
                   {option::model, option::target(),
                    option::noVerify.withHelp("Answer from the target's table, without loading the model")},
                   support,
                   /*runsModels=*/true};
});

} // namespace
} // namespace fuselens::app
