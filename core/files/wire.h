// Moves tensor data out of and into serialised models without holding it in memory.
#pragma once

#include "core/model/proto/protos.h"

#include <variant>

namespace fuselens {

/// Tensors of this many bytes and more stay on disk.
inline constexpr std::uint64_t largeTensorBytes = 1024;

/// Bytes, some of which are still in files.
struct Rope {
    std::vector<std::variant<std::string, FileSpan>> pieces;
    std::uint64_t size = 0;

    void append(std::string_view bytes);
    void append(const FileSpan& span);
    void append(const Rope& rope);
};

/// Parses a binary model, skipping large `raw_data` and marking those tensors as on disk in file 0.
onnx::ModelProto parseWithoutWeights(const InputFile& file);

/// Serialises a model, with the data of tensors that are marked as on disk as their `raw_data`.
Rope serializeWithWeights(const onnx::ModelProto& model, const Storages& storages);

} // namespace fuselens
