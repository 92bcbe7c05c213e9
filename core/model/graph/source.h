#pragma once

#include "core/model/graph/facts.h"
#include "core/model/graph/ids.h"

#include <atomic>
#include <unordered_map>

namespace onnx {
class ModelProto;
} // namespace onnx

namespace fuselens {

/// The most nodes, initializers, inputs, outputs and value descriptions in one model, together.
inline constexpr std::size_t partLimit = 2'000'000;

/// What a model was read from. Every revision shares it, and what it says never changes.
struct Source {
    std::filesystem::path path;
    /// The model's own file, then its external data files.
    Storages files;
    /// The message without its nodes and initializers: all that is written back as it was.
    std::shared_ptr<const onnx::ModelProto> shell;
    /// Owns the nodes and initializers that were taken out of `shell`.
    std::vector<std::shared_ptr<const void>> parts;
    std::int64_t irVersion = 0;
    /// The domains that it imports, other than the standard one.
    std::vector<std::string> imports;
    /// Whether parts that we do not interpret, such as those for training, may name its weights and functions.
    bool refersToGraphElsewhere = false;
    /// What the file claims of its values. It may be stale.
    std::unordered_map<ValueId, Facts> declared;

    /// The opsets that every node of the file is known to convert to, as bits.
    std::shared_ptr<std::atomic<std::uint64_t>> convertibleTo = std::make_shared<std::atomic<std::uint64_t>>();

    bool hasExternalData() const { return files.size() > 1; }

    /// Those of the files.
    std::vector<std::filesystem::path> paths() const {
        std::vector<std::filesystem::path> all;
        for (const auto& storage : files)
            if (const auto* file = dynamic_cast<const InputFile*>(storage.get()))
                all.push_back(file->path());
        return all;
    }
};

} // namespace fuselens
