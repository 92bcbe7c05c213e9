#pragma once

#include "core/graph/facts.h"
#include "core/graph/ids.h"

#include <unordered_map>

namespace onnx {
class ModelProto;
} // namespace onnx

namespace fuselens {

/// What a model was read from. Every revision shares it, and it never changes.
struct Source {
    std::filesystem::path path;
    /// The model's own file, then its external data files.
    Storages files;
    /// The message without its nodes and initializers: all that is written back as it was.
    std::shared_ptr<const onnx::ModelProto> shell;
    /// Owns the nodes and initializers that were taken out of `shell`.
    std::vector<std::shared_ptr<const void>> parts;
    std::int64_t irVersion = 0;
    /// What the file claims of its values. It may be stale.
    std::unordered_map<ValueId, Facts> declared;
    /// Producer, opsets, doc string and metadata, for display.
    std::vector<std::pair<std::string, std::string>> properties;

    bool hasExternalData() const { return files.size() > 1; }
};

} // namespace fuselens
