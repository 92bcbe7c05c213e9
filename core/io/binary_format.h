#pragma once

#include "core/base/progress.h"
#include "core/io/to_proto.h"

namespace fuselens {

struct WrittenFiles {
    /// Empty if the weights are inside the model.
    std::filesystem::path dataPath;
    std::uint64_t bytes = 0;
};

/// Streams the weights across. They go to a file beside the model if the source had them in external data, or if the
/// model would pass protobuf's limit of 2 GB.
WrittenFiles writeBinary(onnx::ModelProto proto, const Model& model, const std::filesystem::path& path,
                         const Progress& progress);

} // namespace fuselens
