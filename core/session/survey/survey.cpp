#include "core/session/survey/survey.h"

#include "core/base/sort_unique.h"
#include "core/model/transaction/transaction.h"

#include <algorithm>

namespace fuselens {
namespace {

/// Whether applying the fusions until none matches loses a match that Apply all would take before theirs. Only a trial
/// can tell, since each match may lead to another, as when one scale after another goes into a Conv.
bool displacesEarlier(const Survey& survey, const std::vector<const Fusion*>& fusions, const Progress& progress) {
    std::vector<MatchKey> earlier;
    for (const auto group : survey.groups()) {
        const Fusion* other = group.front()->key.fusion;
        const auto comesLater = [&](const Fusion* fusion) {
            return fusion->assumes.empty() && other->turn() < fusion->turn();
        };
        if (group.front()->kind == Finding::Kind::Applicable && other->phase != Phase::Tidying &&
            other->assumes.empty() && !std::ranges::contains(fusions, other) &&
            std::ranges::any_of(fusions, comesLater))
            earlier.append_range(group | std::views::transform(&Finding::key));
    }
    if (earlier.empty())
        return false;
    Revision trial = survey.revision();
    perform(trial, steps::ApplyAll{{std::from_range, fusions | std::views::transform(&Fusion::name)}}, nullptr,
            progress);
    Finder finder(trial.searchOptions());
    return std::ranges::any_of(earlier, [&](MatchKey key) {
        progress("Matching", 0, 0);
        return !trial.model.has(key.result) || !finder.at(trial.model, key);
    });
}

} // namespace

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

std::vector<const Finding*> Survey::at(NodeId node) const {
    std::vector<const Finding*> found;
    for (const ValueId value : known_.involved.get(node))
        for (const auto& finding : known_.results[value].findings)
            if (std::ranges::binary_search(finding->nodes, node))
                found.push_back(finding.get());
    std::ranges::sort(found, Finding::precedes);
    return found;
}

std::vector<const Finding*> Survey::alternativesTo(const Finding& finding) const {
    std::vector<const Finding*> found;
    for (const NodeId node : finding.nodes)
        for (const ValueId value : known_.involved.get(node))
            for (const auto& other : known_.results[value].findings)
                if (other->rival == finding.key && !std::ranges::contains(found, other.get()))
                    found.push_back(other.get());
    std::ranges::sort(found, Finding::precedes);
    return found;
}

std::optional<std::size_t> Survey::numberOf(const Fusion& fusion) const {
    const auto found = std::ranges::find(numbered_, fusion.name);
    return found == numbered_.end() ? std::nullopt : std::optional<std::size_t>(found - numbered_.begin());
}

void Survey::numberFusions(const Survey* earlier) {
    if (earlier && &earlier->revision_.model.source() == &revision_.model.source())
        numbered_ = earlier->numbered_;
    // A rule that is being typed has one name after another, and each takes over the number of the last.
    const auto isGone = [this](const std::string& name) { return !revision_.registry->findFusion(name); };
    for (const auto group : groups())
        if (const Fusion& fusion = *group.front()->key.fusion; !fusion.isMinor && !numberOf(fusion)) {
            const auto free = std::ranges::find_if(numbered_, isGone);
            (free == numbered_.end() ? numbered_.emplace_back() : *free) = fusion.name;
        }
}

std::vector<Step> stepsApplying(const Survey& survey, const std::vector<const Fusion*>& fusions,
                                const Progress& progress) {
    // Tidying renames the results of matches, so a trial would take those for lost.
    std::vector<const Fusion*> tried = fusions;
    std::erase_if(tried, [](const Fusion* fusion) { return fusion->phase == Phase::Tidying; });
    std::set<const Fusion*> contested;
    if (displacesEarlier(survey, tried, progress))
        contested.insert_range(tried);
    for (const auto group : survey.groups())
        if (group.front()->isOptional())
            contested.insert(group.front()->key.fusion);

    steps::ApplyAll whole;
    std::vector<MatchKey> matches;
    for (const Fusion* fusion : fusions)
        if (contested.contains(fusion))
            matches.append_range(survey.applicable(fusion) | std::views::transform(&Finding::key));
        else
            whole.fusions.push_back(fusion->name);
    std::vector<Step> all;
    if (!matches.empty())
        all.emplace_back(steps::ApplyMatches::of(survey.revision().model, matches));
    if (!whole.fusions.empty())
        all.emplace_back(std::move(whole));
    return all;
}

std::vector<Finding> survey(const Revision& revision, const std::vector<const Fusion*>& fusions,
                            const Progress& progress) {
    std::vector<Finding> findings = Survey(revision, fusions, nullptr, progress).findings();
    addRemedies(revision, findings);
    return findings;
}

std::string ruledOutText(const Survey& survey, const std::vector<MatchKey>& matches) {
    const std::set<MatchKey> chosen(matches.begin(), matches.end());
    // A user's own rule comes first only because it is theirs, so they are told what it displaces.
    const auto isWanted = [](const Finding& other) {
        return other.kind == Finding::Kind::Applicable ||
               (other.rival.fusion && other.rival.fusion->phase == Phase::Own);
    };
    std::vector<const Finding*> lost;
    for (const MatchKey key : matches)
        if (const Finding* finding = survey.find(key))
            for (const NodeId node : finding->nodes)
                for (const Finding* other : survey.at(node))
                    if (isWanted(*other) && !other->key.fusion->isMinor && !chosen.contains(other->key))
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
    // A match whose result has gone is done with, unless that is because one of its alternatives was taken.
    std::set<MatchKey> rivals;
    for (const MatchKey key : matches)
        if (const Finding* finding = survey.find(key))
            rivals.insert(finding->rival);
    std::erase_if(lost, [&](const Finding* other) {
        return after.has(other->key.result) ? finder.at(after, other->key).has_value() : !rivals.contains(other->key);
    });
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
