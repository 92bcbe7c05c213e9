#include "core/match/near_misses.h"

#include <algorithm>
#include <unordered_set>

namespace fuselens {

AttemptPtr nearMissAt(const Model& model, MatchKey key) {
    auto attempt = nearestAttempt(model, *key.fusion, key.result);
    return attempt && !attempt->hallmarks.empty() ? std::make_shared<Attempt>(std::move(*attempt)) : nullptr;
}

std::vector<bool> nodesTakenBy(const Model& model, const std::vector<MatchPtr>& matches) {
    std::vector<bool> taken(model.nodeIdLimit());
    for (const MatchPtr& match : matches)
        if (!match->key.fusion->isMinor)
            for (const NodeId node : match->nodes)
                taken[node.index] = true;
    return taken;
}

std::vector<AttemptPtr> closestOf(const Model& model, std::vector<AttemptPtr> attempts, std::vector<bool> taken) {
    const auto isTaken = [&](NodeId node) { return taken[node.index]; };
    std::erase_if(attempts, [&](const AttemptPtr& attempt) { return isTaken(model[attempt->result].producer); });
    std::vector<AttemptPtr*> closestFirst(
        std::from_range, attempts | std::views::transform([](AttemptPtr& attempt) { return &attempt; }));
    std::ranges::stable_sort(closestFirst, std::greater(),
                             [](const AttemptPtr* attempt) { return (*attempt)->closeness; });
    for (AttemptPtr* attempt : closestFirst)
        if (std::ranges::any_of((*attempt)->hallmarks, isTaken))
            attempt->reset();
        else
            for (const NodeId node : (*attempt)->hallmarks)
                taken[node.index] = true;
    std::erase(attempts, nullptr);
    return attempts;
}

std::optional<Attempt> attemptAround(const Model& model, const Fusion& fusion, NodeId node) {
    // A pattern that holds the node ends in it, or in one of the nearest nodes downstream.
    constexpr std::size_t reach = 300;
    std::vector<NodeId> ends{node};
    std::unordered_set<NodeId> seen{node};
    std::optional<Attempt> best;
    for (std::size_t next = 0; next < ends.size(); ++next)
        for (const ValueId output : model[ends[next]].outputs) {
            if (!output)
                continue;
            auto attempt = nearestAttempt(model, fusion, output);
            if (attempt && (attempt->blocker == node || std::ranges::contains(attempt->nodes, node)) &&
                (!best || attempt->closeness > best->closeness))
                best = std::move(attempt);
            for (const Use use : model[output].uses)
                if (ends.size() < reach && seen.insert(use.node).second)
                    ends.push_back(use.node);
        }
    return best;
}

} // namespace fuselens
