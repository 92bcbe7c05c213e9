#include "app/left_over.h"

#include "core/base/text.h"
#include "core/fuse/match/site_index.h"
#include "core/session/survey/survey.h"
#include "core/session/unfused.h"

#include <algorithm>

namespace fuselens::app {
namespace {

/// By name, how often the fusions that run only when chosen could still be applied, other than to be slower.
std::map<std::string, std::size_t> offers(const Revision& revision, const std::vector<const Fusion*>& fusions) {
    std::map<std::string, std::size_t> counts;
    const SiteIndex sites(revision.model);
    for (Finder finder(revision.searchOptions()); const Fusion* fusion : fusions)
        if (!fusion->assumes.empty())
            for (const MatchPtr& match : finder.all(revision.model, fusion, sites.candidatesFor(*fusion)))
                if (!match->isPassedOver() && !revision.excluded.against(revision.model, *match))
                    ++counts[fusion->name];
    return counts;
}

/// The commonest reason among the fusion's findings that cannot be applied, or "".
std::string commonestObstacle(const Revision& revision, const Fusion* fusion) {
    std::vector<Finding> findings = Survey(revision, {fusion}).findings();
    std::erase_if(findings, [](const Finding& finding) { return finding.canBeApplied(); });
    if (findings.empty())
        return "";
    const auto group = std::ranges::max(groupsOf(findings), {}, &std::span<const Finding>::size);
    const std::string others = group.size() > 1 ? " and " + counted(group.size() - 1, "other place") : "";
    return formatted("at {}{}, {}", quote(group.front().label(revision.model)), others, group.front().reason);
}

std::string whyUnapplied(const Fusion* fusion, const Revision& before, const Revision& after, const Outcome& outcome) {
    if (std::ranges::contains(outcome.leftOut, fusion->name, &Outcome::MatchCheck::fusion))
        return "its matches gave other results, and were left out";
    if (std::string obstacle = commonestObstacle(after, fusion); !obstacle.empty())
        return obstacle;
    if (!Survey(before, {fusion}).applicable(fusion).empty())
        return "other fusions took its nodes first";
    if (std::string obstacle = commonestObstacle(before, fusion); !obstacle.empty())
        return obstacle;
    return "nothing in the model comes close to what it looks for: " + printable(fusion->formula, 1000);
}

} // namespace

void addLeftOver(Report& report, const Arguments& arguments, const FusionOptions& chosen, const Revision& before,
                 const Revision& after, const Outcome& outcome) {
    for (const char* key : {"offered", "slower", "not_applied"})
        report.json[key] = Json::object();
    report.json["unfused"] = Json::array();
    if (!arguments.has(option::recipe) && outcome.leftOut.empty())
        for (const auto& [name, count] : offers(after, chosen.fusions())) {
            report.text += formatted("--with {} would apply {} more, if {}.\n", name, count,
                                     printable(after.registry->fusion(name).assumes, 1000));
            report.json["offered"][name] = count;
        }
    for (const auto& [name, left] : outcome.slower) {
        report.text += formatted("--with {} would apply {} more, but {}.\n", name, left.count, left.reason);
        report.json["slower"][name] = {{"count", left.count}, {"reason", left.reason}};
    }
    std::vector<std::string> named = arguments.list(option::only);
    named.append_range(arguments.list(option::with));
    for (const Fusion* fusion : chosen.fusions())
        if (std::ranges::contains(named, fusion->name) && !outcome.applied.contains(fusion->name)) {
            const std::string reason = whyUnapplied(fusion, before, after, outcome);
            report.text += formatted("{} was applied nowhere: {}.\n", fusion->name, reason);
            report.json["not_applied"][fusion->name] = reason;
        }
    for (const Unfused& left : costlyUnfused(after, chosen.fusions())) {
        report.text += left.text() + "\n";
        report.json["unfused"].push_back(
            {{"fusion", left.fusion}, {"count", left.count}, {"node", left.node}, {"reason", left.reason}});
    }
}

} // namespace fuselens::app
