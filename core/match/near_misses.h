#pragma once

#include "core/match/search.h"

namespace fuselens {

using AttemptPtr = std::shared_ptr<const Attempt>;

/// The attempt at `key`, if the site was evidently meant to be that fusion and is not. Else null.
AttemptPtr nearMissAt(const Model& model, MatchKey key);

/// By id, whether a node is part of a match other than tidying.
std::vector<bool> nodesTakenBy(const Model& model, const std::vector<MatchPtr>& matches);

/// One near miss for each site, that of its closest fusion, and none for the nodes that are `taken`.
std::vector<AttemptPtr> closestOf(const Model& model, std::vector<AttemptPtr> attempts, std::vector<bool> taken);

/// The closest attempt of `fusion` that includes `node`, however far off it is.
std::optional<Attempt> attemptAround(const Model& model, const Fusion& fusion, NodeId node);

} // namespace fuselens
