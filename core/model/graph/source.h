// The file that a model was read from. All revisions share one Source, and its contents never change.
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

struct Source {
    std::filesystem::path path;
    /// The model's own file, then its external data files.
    Storages files;
    /// The ModelProto without its nodes and initializers. An export writes the rest back from here.
    std::shared_ptr<const onnx::ModelProto> shell;
    /// Owns the nodes and initializers that were taken out of `shell`.
    std::vector<std::shared_ptr<const void>> parts;
    std::int64_t irVersion = 0;
    /// The imported domains, other than the standard one.
    std::vector<std::string> imports;
    /// Whether parts that we do not interpret, such as those for training, may name its weights and functions.
    bool refersToGraphElsewhere = false;
    /// The types and shapes that the file declares. They may be stale.
    std::unordered_map<ValueId, Facts> declared;

    /// A cache with one bit for each opset that all nodes of the file are known to convert to.
    std::shared_ptr<std::atomic<std::uint64_t>> convertibleTo = std::make_shared<std::atomic<std::uint64_t>>();

    bool hasExternalData() const { return files.size() > 1; }

    /// The size of all files.
    std::uint64_t bytes() const {
        std::uint64_t sum = 0;
        for (const auto& file : files)
            sum += file->size();
        return sum;
    }

    std::vector<std::filesystem::path> paths() const {
        std::vector<std::filesystem::path> all;
        for (const auto& storage : files)
            if (const auto* file = dynamic_cast<const InputFile*>(storage.get()))
                all.push_back(file->path());
        return all;
    }
};

} // namespace fuselens
