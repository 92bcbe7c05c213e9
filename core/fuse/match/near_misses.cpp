#include "core/fuse/match/near_misses.h"

#include <algorithm>
#include <unordered_set>

namespace fuselens {

AttemptPtr nearMissAt(const Model& model, MatchKey key) {
    auto attempt = nearestAttempt(model, *key.fusion, key.result, Explained::WithHallmarks);
    return attempt && !attempt->hallmarks.empty() ? std::make_shared<Attempt>(std::move(*attempt)) : nullptr;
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
            for (const Use use : model.usesOf(output))
                if (ends.size() < reach && seen.insert(use.node).second)
                    ends.push_back(use.node);
        }
    return best;
}

} // namespace fuselens
