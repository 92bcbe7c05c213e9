#pragma once

#include "core/base/progress.h"
#include "core/files/to_proto.h"
#include "core/files/write.h"

namespace fuselens {

struct WrittenFiles {
    /// Empty if the weights are inside the model.
    std::filesystem::path dataPath;
    std::uint64_t bytes = 0;
};

/// Streams the weights across.
WrittenFiles writeBinary(onnx::ModelProto proto, const Model& model, const std::filesystem::path& path,
                         const Progress& progress, Weights weights = Weights::Automatic,
                         const decltype(ExportOptions::approve)& approve = {});

} // namespace fuselens
