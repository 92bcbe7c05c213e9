// `fuselens matches` lists where fusions match and where they nearly do, and times the matches.
#include "app/fusion_options.h"
#include "core/base/text.h"
#include "core/compare/match_timer.h"
#include "core/session/survey/survey.h"

namespace fuselens::app {
namespace {

const Option nearMisses{"--near-misses", takes::nothing, "", "Also list where they nearly match, and why not"};
const Option timeMatches{"--time", takes::nothing, "",
                         "Time each match before and after, and list the best fusion first"};

using TimesByMatch = std::map<MatchKey, MatchTime>;

Json timeJson(const MatchTime& time) {
    const auto ifTimed = [&](const auto& figure) { return time.timed > 0 ? Json(figure) : Json(); };
    return {{"verdict", nameOf(time.verdict())},
            {"before", ifTimed(time.before)},
            {"after", ifTimed(time.after)},
            {"change_interval", ifTimed(time.interval)},
            {"note", time.note}};
}

/// Nothing if the findings are of a kind that is not timed.
std::optional<MatchTime> totalTimeOf(std::span<const Finding> group, const TimesByMatch& times) {
    if (!times.contains(group.front().key))
        return {};
    MatchTime total;
    for (const Finding& finding : group)
        total.add(times.at(finding.key));
    return total;
}

Json findingJson(const Model& model, const Finding& finding, const TimesByMatch& times) {
    Json json{{"fusion", finding.key.fusion->name},
              {"result", model[finding.key.result].name},
              {"nodes", labelsOf(model, finding.nodes)},
              {"applicable", finding.canBeApplied()}};
    if (times.contains(finding.key))
        json["time"] = timeJson(times.at(finding.key));
    if (finding.rival.fusion)
        json["instead_of"] = {{"fusion", finding.rival.fusion->name}, {"result", model[finding.rival.result].name}};
    if (finding.kind == Finding::Kind::Slower)
        json["slower"] = finding.reason;
    if (finding.canBeApplied())
        return json;
    json["reason"] = finding.reason;
    json["blocker"] = finding.blocker ? Json(model.label(finding.blocker)) : Json();
    json["remedies"] = finding.remedies | std::views::transform(&Remedy::flag) | std::ranges::to<std::vector>();
    return json;
}

std::string groupText(const Revision& revision, std::span<const Finding> group, const TimesByMatch& times) {
    const Finding& first = group.front();
    std::string text = first.key.fusion->name + ": ";
    if (first.kind == Finding::Kind::NearMiss)
        text += counted(group.size(), "near miss", "near misses");
    else if (first.rival.fusion)
        text += formatted("{} to {}", counted(group.size(), "alternative"), first.rival.fusion->name);
    else
        text += counted(group.size(), "match", "matches") + (first.kind == Finding::Kind::Blocked ? ", blocked" : "");
    if (const auto total = totalTimeOf(group, times))
        text += ", " + total->text();
    if (!first.canBeApplied())
        text += formatted("\n  Why: {}", first.reason);
    if (first.kind == Finding::Kind::Slower)
        text += formatted("\n  Applied only when chosen, since {}.", first.reason);
    else if (const std::string benefit = first.key.fusion->benefitOn(revision.targetEntry());
             first.match && !benefit.empty())
        text += "\n  " + benefit;
    for (const Remedy& remedy : first.remedies)
        text += formatted("\n  {}: {}", remedy.text(), remedy.flag());
    if (!first.key.fusion->assumes.empty())
        text += "\n  " + first.key.fusion->caveat();
    const std::size_t listed = first.key.fusion->isMinor || first.isOptional() ? 3 : group.size();
    for (const Finding& finding : group | std::views::take(listed))
        text += formatted("\n    {} ({}){}", printable(finding.label(revision.model)),
                          counted(finding.nodes.size(), "node"),
                          times.contains(finding.key) ? ": " + times.at(finding.key).text() : "");
    return text + (group.size() > listed ? "\n    …\n" : "\n");
}

/// Adds the conditions of the measurement to the report.
TimesByMatch timesOf(const Arguments& arguments, const EditSession& session, const std::vector<Finding>& findings,
                     const Progress& progress, Report& report) {
    RunSettings settings = runSettingsIn(arguments, session.original(), progress);
    settings.dims.clear(); // they are fixed in the model by now
    MatchTimer timer(settings);
    TimesByMatch times;
    for (const auto [done, finding] : std::views::enumerate(findings))
        if (finding.canBeApplied())
            times[finding.key] =
                timer.time(session.model(), *finding.match, progress.as("Timing", done, findings.size()));
    const Sizes sizes = timer.sizesFor(session.model(), progress);
    report.json["sizes"] = sizes;
    report.json["times"] = Json::object();
    if (!sizes.empty())
        report.text += formatted("Times at {}\n", sizesText(sizes));
    addInputs(report, *settings.origins);
    return times;
}

Report listMatches(const Arguments& arguments) {
    const bool isTimed = arguments.has(timeMatches);
    if (!isTimed && (arguments.has(option::inputs) || arguments.has(option::preprocess)))
        throw UsageError("--input and --preprocess give the sizes for --time, which is missing.");
    const FusionOptions chosen(arguments);
    const EditSession session = chosen.open();
    const Revision& revision = session.revision();
    ProgressBar bar;
    std::vector<Finding> findings = Survey(revision, chosen.fusions(), nullptr, bar.progress()).findings();
    if (!arguments.has(nearMisses) && !arguments.has(option::json))
        std::erase_if(findings, [](const Finding& finding) { return !finding.match; });
    addRemedies(revision, findings);
    Report report{findings.empty() ? "Nothing matches.\n" : "",
                  {{"target", revision.target},
                   {"matches", Json::array()},
                   {"alternatives", Json::array()},
                   {"near_misses", Json::array()}}};
    const TimesByMatch times = isTimed ? timesOf(arguments, session, findings, bar.progress(), report) : TimesByMatch();

    std::vector groups = groupsOf(findings);
    std::map<const Fusion*, double> changes;
    for (const auto group : groups)
        if (const auto total = totalTimeOf(group, times); total && group.front().kind == Finding::Kind::Applicable) {
            report.json["times"][group.front().key.fusion->name] = timeJson(*total);
            changes[group.front().key.fusion] = total->clearChange();
        }
    std::ranges::stable_sort(groups, {}, [&](std::span<const Finding> group) {
        return std::pair(group.front().key.fusion->isMinor, changes[group.front().key.fusion]);
    });
    for (const auto group : groups)
        report.text += groupText(revision, group, times);
    for (const Finding& finding : findings) {
        if (finding.match)
            report.json[finding.rival.fusion ? "alternatives" : "matches"].push_back(
                findingJson(revision.model, finding, times));
        if (!finding.canBeApplied())
            report.json["near_misses"].push_back(findingJson(revision.model, finding, times));
    }
    return report;
}

const BuiltIn<Command> matchesCommand([] {
    return Command{.name = "matches",
                   .help = "List where fusions match",
                   .options = option::withSearchOptions(
                       {option::model, nearMisses, timeMatches,
                        option::inputs.withHelp("Time the matches at the sizes of these inputs"), option::preprocess}),
                   .run = listMatches,
                   .runsModels = true,
                   .runsOnlyWith = &timeMatches};
});

} // namespace
} // namespace fuselens::app
