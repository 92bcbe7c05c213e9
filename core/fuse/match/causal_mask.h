// Proves that a mask hides just the keys after each query, however it is computed.
#pragma once

#include "core/model/graph/model.h"

namespace fuselens {

/// What a mask holds for the scores of S queries on T keys, where the queries are the last S of the keys.
struct CausalMask {
    enum class Padding {
        Possible,
        /// Any matrix that the model is given is taken to be all ones.
        AssumedAway,
    };

    /// For a query's own key and earlier ones, and for later ones. They may be equal.
    double shown = 0;
    double hidden = 0;
    /// Those that compute it, but for the arithmetic on sizes.
    std::vector<NodeId> nodes;
    /// The inputs that were taken to be ones.
    std::vector<ValueId> ones;

    /// Nothing unless it provably has this form, for a reader in `graph` that broadcasts it to S×T.
    static std::optional<CausalMask> of(const Model& model, ValueId mask, GraphId graph, const Dim& queries,
                                        const Dim& keys, Padding padding);
};

} // namespace fuselens
