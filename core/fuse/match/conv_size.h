// Proves that some arithmetic on a size repeats how strided Convs shorten an axis.
#pragma once

#include "core/model/graph/model.h"

namespace fuselens {

struct ConvSize {
    /// A tensor after the Convs, and the size of its axis.
    ValueId tensor;
    Dim size;
    /// The nodes that the proof uses.
    std::vector<NodeId> nodes;

    /// Nothing unless the one element of `size` is the size of such an axis on every input that the Convs accept.
    static std::optional<ConvSize> of(const Model& model, ValueId size);
};

} // namespace fuselens
