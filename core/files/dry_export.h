// Says what an export would write, without writing it or reading any weights.
#pragma once

#include "core/model/graph/model.h"

namespace fuselens {

struct DryExport {
    /// The size as one .onnx file. With the weights beside it, the two files together are slightly larger.
    std::uint64_t bytes = 0;
    std::int64_t irVersion = 0;

    /// Throws Error if the opset cannot be raised.
    static DryExport of(const Model& model);
};

} // namespace fuselens
