#include "core/match/near_misses.h"

#include <algorithm>
#include <unordered_set>

namespace fuselens {

std::vector<Attempt> findNearMisses(const Model& model, const std::vector<const Fusion*>& fusions,
                                    const std::vector<Match>& matches) {
    std::vector<bool> taken(model.nodeIdLimit());
    const auto isTaken = [&](NodeId node) { return taken[node.index]; };
    for (const Match& match : matches)
        for (const NodeId node : match.nodes)
            taken[node.index] = taken[node.index] || !match.key.fusion->isMinor;

    std::vector<Attempt> attempts;
    for (const Fusion* fusion : fusions)
        for (const ValueId value : model.values())
            if (model[value].producer && !isTaken(model[value].producer))
                if (auto attempt = nearestAttempt(model, *fusion, value); attempt && !attempt->hallmarks.empty())
                    attempts.push_back(std::move(*attempt));

    std::vector<Attempt*> closestFirst;
    for (Attempt& attempt : attempts)
        closestFirst.push_back(&attempt);
    std::ranges::stable_sort(closestFirst, std::greater(), &Attempt::closeness);
    for (Attempt* attempt : closestFirst) {
        if (std::ranges::any_of(attempt->hallmarks, isTaken))
            attempt->hallmarks.clear();
        for (const NodeId node : attempt->hallmarks)
            taken[node.index] = true;
    }
    std::erase_if(attempts, [](const Attempt& attempt) { return attempt.hallmarks.empty(); });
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
