#pragma once

#include "core/by_hand/growth.h"
#include "core/graph/definition.h"
#include "core/graph/model.h"

namespace fuselens {

/// A node that has a size baked in, written for any size.
struct SizeRepair {
    /// `old` and `now` differ in their facts. Nothing if the node needs no repair, or none is known.
    static std::optional<SizeRepair> of(const Model& old, const Model& now, const Node& node, Growth& growth);

    /// Its inputs are the node's, and then the `sources`.
    Definition definition;
    /// The inputs of the model that it may read sizes from.
    std::vector<ValueId> sources;
    std::vector<Facts> results;
    /// Whether it takes an input to be the same for all samples, which only a run can show.
    bool isGuess = false;
};

} // namespace fuselens
