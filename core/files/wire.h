// Parses and serialises binary models without holding their weights in memory.
//
// Protobuf loads a whole message, and a model is mostly weights. So the reader walks the wire format itself. It copies
// every field, except that a large `raw_data` is skipped and replaced by an external-data entry with its offset and
// length in the file. Protobuf then parses this small copy. For example, 400 MB of data at offset 93 become the
// location "#fuselens/0", offset 93, length 400000000. The writer does the reverse: it serialises the small message,
// and splices a reference to those bytes in where each entry stood. Both recompute the length prefixes of the enclosing
// messages.
#pragma once

#include "core/model/proto/protos.h"

#include <variant>

namespace fuselens {

/// Tensors of this many bytes and more stay on disk.
inline constexpr std::uint64_t largeTensorBytes = 1024;

/// A byte string made of pieces, some in memory and some still in files.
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
