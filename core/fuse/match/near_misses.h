#pragma once

#include "core/fuse/match/search.h"

namespace fuselens {

using AttemptPtr = std::shared_ptr<const Attempt>;

/// The attempt at `key`, if the site was evidently meant to be that fusion and is not. Else null.
AttemptPtr nearMissAt(const Model& model, MatchKey key);

/// The closest attempt of `fusion` that includes `node`, however far off it is.
std::optional<Attempt> attemptAround(const Model& model, const Fusion& fusion, NodeId node);

} // namespace fuselens
