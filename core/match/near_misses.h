#pragma once

#include "core/match/search.h"

namespace fuselens {

/// The sites that were evidently meant to be one of `fusions` and are not, by fusion and then in the order of the
/// graph. Each has one entry, for its closest fusion, and none lies inside one of `matches`.
std::vector<Attempt> findNearMisses(const Model& model, const std::vector<const Fusion*>& fusions,
                                    const std::vector<Match>& matches);

/// The closest attempt of `fusion` that includes `node`, however far off it is.
std::optional<Attempt> attemptAround(const Model& model, const Fusion& fusion, NodeId node);

} // namespace fuselens
