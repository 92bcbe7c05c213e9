#include "core/session/survey/survey.h"

#include "core/base/sort_unique.h"
#include "core/model/transaction/transaction.h"

#include <algorithm>

namespace fuselens {

std::vector<Finding> Survey::findings() const {
    return {std::from_range, listed() | std::views::transform([](const Finding* finding) { return *finding; })};
}

std::vector<std::span<const Finding* const>> Survey::groups() const {
    std::vector<std::span<const Finding* const>> groups;
    for (auto first = listed().begin(); first != listed().end();) {
        const auto end =
            std::partition_point(first, listed().end(), [&](const Finding* f) { return f->isInGroupOf(**first); });
        groups.emplace_back(first, end);
        first = end;
    }
    return groups;
}

std::span<const Finding* const> Survey::applicable(const Fusion* fusion) const {
    for (const auto group : groups())
        if (group.front()->key.fusion == fusion && group.front()->kind == Finding::Kind::Applicable)
            return group;
    return {};
}

const Finding* Survey::find(MatchKey key) const {
    for (const auto& finding : known_.results.get(key.result).findings)
        if (finding->key == key)
            return finding.get();
    return nullptr;
}

std::size_t Survey::indexOf(const Finding& finding) const {
    return std::lower_bound(listed().begin(), listed().end(), &finding, Finding::precedes) - listed().begin();
}

std::vector<const Finding*> Survey::at(NodeId node) const {
    std::vector<const Finding*> found;
    for (const ValueId value : known_.involved.get(node))
        for (const auto& finding : known_.results[value].findings)
            if (std::ranges::binary_search(finding->nodes, node))
                found.push_back(finding.get());
    std::ranges::sort(found, Finding::precedes);
    return found;
}

std::vector<Finding> survey(const Revision& revision, const std::vector<const Fusion*>& fusions,
                            const Progress& progress) {
    std::vector<Finding> findings = Survey(revision, fusions, nullptr, progress).findings();
    addRemedies(revision, findings);
    return findings;
}

std::string ruledOutText(const Survey& survey, const std::vector<MatchKey>& matches) {
    const std::set<MatchKey> chosen(matches.begin(), matches.end());
    std::vector<const Finding*> lost;
    for (const MatchKey key : matches)
        if (const Finding* finding = survey.find(key))
            for (const NodeId node : finding->nodes)
                for (const Finding* other : survey.at(node))
                    if (other->kind == Finding::Kind::Applicable && !other->key.fusion->isMinor &&
                        !chosen.contains(other->key))
                        lost.push_back(other);
    if (lost.empty())
        return "";

    Transaction trial = Transaction::trialOn(survey.revision().model);
    const Model& after = trial.model();
    Finder finder(survey.revision().searchOptions());
    for (const MatchKey key : matches)
        if (const auto match = finder.at(after, key))
            trial.apply(match->patch);
    sortUnique(lost);
    std::erase_if(lost,
                  [&](const Finding* other) { return !after.has(other->key.result) || finder.at(after, other->key); });
    if (lost.empty())
        return "";
    const Finding& first = *std::ranges::min(lost, Finding::precedes);
    return formatted("Applying this rules out {} at {}{}.", first.key.fusion->name,
                     quote(first.label(survey.revision().model)),
                     lost.size() > 1 ? ", and " + counted(lost.size() - 1, "other match", "other matches") : "");
}

std::vector<FusionVerdict> whyNotHere(const Survey& survey, NodeId node) {
    const std::vector<const Finding*> here = survey.at(node);
    std::multimap<std::size_t, FusionVerdict, std::greater<>> byCloseness;
    for (const Fusion* fusion : survey.fusions()) {
        const auto found =
            std::ranges::find_if(here, [&](const Finding* f) { return f->match && f->key.fusion == fusion; });
        if (found != here.end())
            byCloseness.insert(
                {SIZE_MAX, {fusion, (*found)->reason.empty() ? "it matches" : "it matches, but " + (*found)->reason}});
        else if (const auto attempt = attemptAround(survey.revision().model, *fusion, node))
            byCloseness.insert({attempt->closeness[0], {fusion, attempt->sentence().text}});
        else if (!fusion->isMinor)
            byCloseness.insert({0, {fusion, "nothing here resembles it"}});
    }
    return {std::from_range, byCloseness | std::views::values};
}

} // namespace fuselens
