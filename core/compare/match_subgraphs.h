// The nodes that compute the results of a match, before and after its patch, so that the two can be run alone.
#pragma once

#include "core/fuse/match/search.h"

#include <array>

namespace fuselens {

struct MatchSubgraphs {
    enum class Extent {
        /// Only the nodes that the patch removes, adds or rewires. They are what changes in the cost of a run.
        Changes,
        /// Also the nodes that stay and that the patch relies on. Running the nearest shape arithmetic too tests what
        /// shape inference concluded from it.
        WithPremises,
    };

    MatchSubgraphs(const Model& model, const Match& match, Extent extent);

    /// The model with the patch applied.
    Model changed;
    /// The nodes in the model and those in `changed`, each in topological order.
    std::array<std::vector<NodeId>, 2> nodes;
    /// The values that both give.
    std::vector<ValueId> outputs;
};

} // namespace fuselens
