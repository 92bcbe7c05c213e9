#include "core/files/binary_format.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/files/weights.h"
#include "core/files/wire.h"
#include "core/model/graph/source.h"

#include <algorithm>

namespace fuselens {
namespace {

namespace fs = std::filesystem;

void writeRope(const Rope& rope, OutputFile& file, const Progress& progress) {
    for (const auto& piece : rope.pieces) {
        const auto* span = std::get_if<FileSpan>(&piece);
        if (!span)
            file.write(std::get<std::string>(piece));
        const std::uint64_t chunk = span ? span->file->chunkSize() : 0;
        for (std::uint64_t done = 0; span && done < span->length; done += chunk) {
            progress("Writing", file.size(), rope.size);
            file.write(span->file->read(span->offset + done, std::min(chunk, span->length - done)));
        }
    }
    progress("Writing", rope.size, rope.size);
}

/// Points the weights at `location`, and returns what that file must hold.
Rope moveToExternalData(onnx::ModelProto& proto, const Storages& storages, const std::string& location) {
    constexpr std::uint64_t pageSize = 4096;
    Rope data;
    for (onnx::TensorProto* tensor : weightsOf(proto)) {
        const std::uint64_t length = rawSize(*tensor).value_or(0);
        const std::uint64_t alignment = length >= 256 * pageSize ? pageSize : 64; // runtimes map the file
        data.append(std::string((alignment - data.size % alignment) % alignment, '\0'));
        const std::uint64_t offset = data.size;
        std::visit([&](const auto& bytes) { data.append(bytes); }, tensorOf(*tensor, storages)->data);
        setExternal(*tensor, location, offset, length);
    }
    return data;
}

/// "model.onnx.data", then "model.onnx.2.data" and so on. onnx refuses a location with ".." in it.
fs::path dataPathFor(const fs::path& model, int attempt) {
    std::string name = model.filename().string() + (attempt == 1 ? ".data" : formatted(".{}.data", attempt));
    name.erase(std::ranges::unique(name, [](char a, char b) { return a == '.' && b == '.'; }).begin(), name.end());
    return model.parent_path() / name;
}

/// A name that is free: overwriting a data file would leave the old model with new weights until it is replaced too.
fs::path freeDataPath(const fs::path& model) {
    int attempt = 1;
    for (std::error_code error; fs::exists(fs::symlink_status(dataPathFor(model, attempt), error));)
        ++attempt;
    return dataPathFor(model, attempt);
}

} // namespace

WrittenFiles writeBinary(onnx::ModelProto proto, const Model& model, const fs::path& path, const Progress& progress,
                         Weights weights, const decltype(ExportOptions::approve)& approve) {
    WrittenFiles written;
    const Storages storages = storagesOf(model);
    std::vector<fs::path> sources = model.source().paths();
    OutputFile file(path, ".tmp", sources);
    sources.push_back(file.stagedPath());
    Rope bytes = serializeWithWeights(proto, storages);
    std::optional<OutputFile> dataFile;
    if (weights == Weights::Beside ||
        (weights == Weights::Automatic && (model.source().hasExternalData() || bytes.size >= INT_MAX))) {
        const fs::path dataPath = freeDataPath(path);
        if (const Rope data = moveToExternalData(proto, storages, dataPath.filename()); data.size > 0) {
            writeRope(data, dataFile.emplace(dataPath, ".tmp", sources), progress);
            written.dataPath = dataPath;
            bytes = serializeWithWeights(proto, storages);
        }
    }
    if (bytes.size >= INT_MAX)
        throw Error("it would be {}, and one ONNX file holds at most 2 GB; keep the weights beside it",
                    byteSize(bytes.size));
    writeRope(bytes, file, progress);
    written.bytes = file.size() + (dataFile ? dataFile->size() : 0);
    if (dataFile)
        dataFile->claimName();
    if (approve)
        approve(file.stagedPath());
    file.commit();
    if (dataFile)
        dataFile->commit();
    return written;
}

} // namespace fuselens
