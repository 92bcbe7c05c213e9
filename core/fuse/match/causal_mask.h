// Proves that an attention mask hides just the keys after each query or outside its window, however the graph computes
// it.
#pragma once

#include "core/model/graph/model.h"

namespace fuselens {

/// What a mask holds for the scores of S queries on T keys, where the queries are the last S of the keys.
struct CausalMask {
    enum class Padding {
        Possible,
        /// Every input of rank 2, such as an attention mask, is assumed to be all ones.
        AssumedAway,
    };

    /// The element for a query's own and earlier keys, and the element for later keys. The two may be equal.
    double shown = 0;
    double hidden = 0;
    /// If this is not 0, a query is shown only so many keys, which end with its own. Those before count as later ones.
    std::int64_t window = 0;
    /// The nodes that compute the mask, except for arithmetic on sizes.
    std::vector<NodeId> nodes;
    /// The model inputs that were assumed to be all ones.
    std::vector<ValueId> ones;

    /// Nothing unless the mask provably has this form when a node in `graph` broadcasts it to S×T.
    static std::optional<CausalMask> of(const Model& model, ValueId mask, GraphId graph, const Dim& queries,
                                        const Dim& keys, Padding padding);
};

} // namespace fuselens
