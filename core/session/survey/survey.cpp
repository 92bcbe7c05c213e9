#include "core/session/survey/survey.h"

#include "core/base/sort_unique.h"
#include "core/session/survey/update.h"

namespace fuselens {

Survey::Survey(Revision revision, std::vector<const Fusion*> fusions, const Survey* earlier, const Progress& progress)
    : revision_(std::move(revision)), fusions_(std::move(fusions)), known_{Finder(revision_.searchOptions())} {
    if (const auto stale = earlier ? staleSince(*earlier) : std::nullopt) {
        known_ = earlier->known_;
        changedNodes_ = Update(*this, progress).run(*stale);
        return;
    }
    const Model& model = revision_.model;
    known_.finder.subexpressions().moveTo(model);
    std::vector<ValueId> results;
    for (const ValueId id : model.values())
        if (model[id].producer)
            results.push_back(id);
    Update(*this, progress).run(results);
}

std::optional<std::vector<ValueId>> Survey::staleSince(const Survey& earlier) const {
    const Model& model = revision_.model;
    const Revision& then = earlier.revision_;
    if (fusions_ != earlier.fusions_ || revision_.searchOptions() != then.searchOptions() ||
        &model.source() != &then.model.source() || model.operators() != then.model.operators() ||
        model.graphs().size() != then.model.graphs().size())
        return {};
    const std::size_t many = 256 + std::min(model.valueIdLimit() / 4, 20'000UZ);
    const Changes changes = model.changesSince(then.model);
    Finder finder = earlier.known_.finder;
    if (changes.nodes.size() > many || !finder.keepsObstacles(model, changes.nodes))
        return {};

    finder.subexpressions().moveTo(model);
    std::vector<ValueId> stale = earlier.known_.readSets.touchedBy(changes);
    stale.append_range(changes.values);
    stale.append_range(finder.subexpressions().affectedBy(changes));
    if (revision_.excluded != then.excluded)
        for (const ExcludedMatches* exceptions : {&revision_.excluded, &then.excluded}) {
            for (const NodeId node : exceptions->nodes())
                stale.append_range(earlier.known_.involved.get(node));
            for (const MatchPlace& place : exceptions->places())
                stale.append_range(place.valuesIn(model));
        }
    sortUnique(stale);
    return stale.size() > many ? std::nullopt : std::optional(std::move(stale));
}

std::vector<Finding> Survey::findings() const {
    std::vector<Finding> copies;
    copies.reserve(listed().size());
    for (const Finding* finding : listed())
        copies.push_back(*finding);
    return copies;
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

} // namespace fuselens
