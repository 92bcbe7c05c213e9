#pragma once

#include "core/model/graph/model.h"

namespace fuselens {

/// The stored tensors of a model together.
struct Parameters {
    std::uint64_t count = 0;
    std::uint64_t bytes = 0;

    static Parameters of(const Model& model) {
        Parameters all;
        for (const ValueId id : model.values())
            if (const TensorPtr& tensor = model[id].stored) {
                all.count += tensor->count();
                all.bytes += tensor->byteCount();
            }
        return all;
    }
};

} // namespace fuselens
