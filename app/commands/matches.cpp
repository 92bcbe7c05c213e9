// `fuselens matches` lists where fusions match, and where they nearly do.
#include "app/fusion_options.h"
#include "core/base/text.h"
#include "core/session/survey/survey.h"

namespace fuselens::app {
namespace {

const Option nearMisses{"--near-misses", takes::nothing, "", "Also list where they nearly match, and why not"};

Json findingJson(const Model& model, const Finding& finding) {
    Json json{{"fusion", finding.key.fusion->name},
              {"result", model[finding.key.result].name},
              {"nodes", labelsOf(model, finding.nodes)},
              {"applicable", finding.kind == Finding::Kind::Applicable}};

    if (finding.kind == Finding::Kind::Applicable)
        return json;
    json["reason"] = finding.reason;
    json["blocker"] = finding.blocker ? Json(model.label(finding.blocker)) : Json();
    json["remedies"] = finding.remedies | std::views::transform(&Remedy::flag) | std::ranges::to<std::vector>();
    return json;
}

std::string groupText(const Model& model, std::span<const Finding> group) {
    const Finding& first = group.front();
    std::string text = first.key.fusion->name + ": ";
    if (first.kind == Finding::Kind::NearMiss)
        text += counted(group.size(), "near miss", "near misses");
    else
        text += counted(group.size(), "match", "matches") + (first.kind == Finding::Kind::Blocked ? ", blocked" : "");
    if (!first.reason.empty())
        text += formatted("\n  Why: {}", first.reason);
    for (const Remedy& remedy : first.remedies)
        text += formatted("\n  {}: {}", remedy.text(), remedy.flag());
    if (!first.key.fusion->assumes.empty())
        text += "\n  " + first.key.fusion->caveat();
    const std::size_t listed = first.key.fusion->isMinor ? 3 : group.size();
    for (const Finding& finding : group | std::views::take(listed))
        text += formatted("\n    {} ({})", printable(finding.label(model)), counted(finding.nodes.size(), "node"));
    return text + (group.size() > listed ? "\n    …\n" : "\n");
}

Report listMatches(const Arguments& arguments) {
    const FusionOptions chosen(arguments);
    const Revision revision = chosen.open().revision();
    ProgressBar bar;
    std::vector<Finding> findings = Survey(revision, chosen.fusions(), nullptr, bar.progress()).findings();
    if (!arguments.has(nearMisses) && !arguments.has(option::json))
        std::erase_if(findings, [](const Finding& finding) { return !finding.match; });
    addRemedies(revision, findings);
    Report report{findings.empty() ? "Nothing matches.\n" : "",
                  {{"target", revision.target}, {"matches", Json::array()}, {"near_misses", Json::array()}}};
    for (const auto group : groupsOf(findings))
        report.text += groupText(revision.model, group);
    for (const Finding& finding : findings) {
        if (finding.match)
            report.json["matches"].push_back(findingJson(revision.model, finding));
        if (finding.kind != Finding::Kind::Applicable)
            report.json["near_misses"].push_back(findingJson(revision.model, finding));
    }
    return report;
}

const BuiltIn<Command> matchesCommand([] {
    return Command{"matches", "List where fusions match", option::withSearchOptions({option::model, nearMisses}),
                   listMatches};
});

} // namespace
} // namespace fuselens::app
