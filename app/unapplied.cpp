#include "app/unapplied.h"

#include "core/base/text.h"
#include "core/session/survey/survey.h"

#include <algorithm>

namespace fuselens::app {
namespace {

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

std::map<std::string, std::string> reasonsForUnapplied(const Arguments& arguments, const FusionOptions& chosen,
                                                       const Revision& before, const Revision& after,
                                                       const Outcome& outcome) {
    std::vector<std::string> named = arguments.list(option::only);
    named.append_range(arguments.list(option::with));
    std::map<std::string, std::string> reasons;
    for (const Fusion* fusion : chosen.fusions())
        if (std::ranges::contains(named, fusion->name) && !outcome.applied.contains(fusion->name))
            reasons[fusion->name] = whyUnapplied(fusion, before, after, outcome);
    return reasons;
}

} // namespace fuselens::app
