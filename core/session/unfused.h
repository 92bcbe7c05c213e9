// Finds the costly blocks that are still written out after fusing, and says why. Unlike a Survey, this searches for
// near misses at one place for each kind of block, so it is quick on any model.
#pragma once

#include "core/session/steps/revision.h"

namespace fuselens {

/// All blocks of one kind that are left.
struct Unfused {
    /// The fusion that is meant for them.
    std::string fusion;
    /// For example, "2 attention blocks".
    std::string blocks;
    std::size_t count = 0;
    /// The name of a node of the first block, and why that block is left.
    std::string node;
    std::string reason;

    std::string text() const;
};

/// Only the kinds that one of `fusions` is meant for.
std::vector<Unfused> costlyUnfused(const Revision& revision, const std::vector<const Fusion*>& fusions);

} // namespace fuselens
