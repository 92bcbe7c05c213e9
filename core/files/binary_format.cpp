#include "core/files/binary_format.h"

#include "core/files/wire.h"

#include <algorithm>
#include <unordered_set>

namespace fuselens {
namespace {

namespace fs = std::filesystem;

/// The most bytes that a list of sizes, axes or bounds can have. Shape inference may read such a list.
constexpr std::uint64_t longestList = 8 * partLimit;

class WeightCollector {
public:
    explicit WeightCollector(onnx::ModelProto& model) {
        forEach<onnx::NodeProto>(model, [this](const onnx::NodeProto& node) {
            if (node.op_type() == "OneHot" && node.input_size() > 0) // up to opset 10, inference checks its indices
                readByInference_.insert(node.input(0));
        });
        addGraph(*model.mutable_graph());
        // onnx loads no initializer that lies in a function.
        takesInitializers_ = false;
        for (onnx::FunctionProto& function : *model.mutable_functions())
            addNodes(*function.mutable_node());
    }

    std::vector<onnx::TensorProto*> weights;

private:
    void addGraph(onnx::GraphProto& graph) {
        for (onnx::TensorProto& tensor : *graph.mutable_initializer())
            if (takesInitializers_)
                add(tensor, tensor.name());
        addNodes(*graph.mutable_node());
    }

    void addNodes(google::protobuf::RepeatedPtrField<onnx::NodeProto>& nodes) {
        for (onnx::NodeProto& node : nodes)
            for (onnx::AttributeProto& attribute : *node.mutable_attribute())
                if (attribute.has_g())
                    addGraph(*attribute.mutable_g());
                else if (attribute.has_t() && node.op_type() == "Constant" && node.output_size() == 1)
                    add(*attribute.mutable_t(), node.output(0));
    }

    void add(onnx::TensorProto& tensor, const std::string& name) {
        const std::uint64_t size = rawSize(tensor).value_or(0);
        const bool isList =
            tensor.dims_size() == 1 && size <= longestList &&
            (tensor.data_type() == onnx::TensorProto::INT64 || tensor.data_type() == onnx::TensorProto::INT32);
        if (size >= largeTensorBytes && !isList && !readByInference_.contains(name))
            weights.push_back(&tensor);
    }

    std::unordered_set<std::string> readByInference_;
    bool takesInitializers_ = true;
};

void writeRope(const Rope& rope, OutputFile& file, const ExportOptions& options) {
    if (options.isScratch)
        file.makeScratch();
    for (const auto& piece : rope.pieces) {
        const auto* span = std::get_if<FileSpan>(&piece);
        if (!span)
            file.write(std::get<std::string>(piece));
        const std::uint64_t chunk = span ? span->file->chunkSize() : 0;
        for (std::uint64_t done = 0; span && done < span->length; done += chunk) {
            options.progress("Writing", file.size(), rope.size);
            file.write(span->file->read(span->offset + done, std::min(chunk, span->length - done)));
        }
    }
    options.progress("Writing", rope.size, rope.size);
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

/// An unused name for the data file. Overwriting one would pair the old model with new weights until the model file is
/// replaced too.
fs::path freeDataPath(const fs::path& model) {
    int attempt = 1;
    for (std::error_code error; fs::exists(fs::symlink_status(dataPathFor(model, attempt), error));)
        ++attempt;
    return dataPathFor(model, attempt);
}

} // namespace

void writeBinary(onnx::ModelProto proto, const Model& model, const ExportOptions& options, ExportReport& report) {
    const Storages storages = storagesOf(model);
    std::vector<fs::path> sources = model.source().paths();
    OutputFile file(report.path, ".tmp", sources);
    sources.push_back(file.stagedPath());
    Rope bytes = serializeWithWeights(proto, storages);
    std::optional<OutputFile> dataFile;
    if (options.weights == Weights::Beside ||
        (options.weights == Weights::Automatic && (model.source().hasExternalData() || bytes.size >= INT_MAX))) {
        const fs::path dataPath = freeDataPath(report.path);
        if (const Rope data = moveToExternalData(proto, storages, dataPath.filename()); data.size > 0) {
            writeRope(data, dataFile.emplace(dataPath, ".tmp", sources), options);
            report.dataPath = dataPath;
            bytes = serializeWithWeights(proto, storages);
        }
    }
    if (bytes.size >= INT_MAX)
        throw Error("it would be {}, and one ONNX file holds at most 2 GB; keep the weights beside it",
                    byteSize(bytes.size));
    writeRope(bytes, file, options);
    report.bytes = file.size() + (dataFile ? dataFile->size() : 0);
    if (dataFile)
        dataFile->claimName();
    if (options.approve)
        options.approve(file.stagedPath());
    file.commit();
    if (dataFile)
        dataFile->commit();
}

std::vector<onnx::TensorProto*> weightsOf(onnx::ModelProto& model) {
    return WeightCollector(model).weights;
}

} // namespace fuselens
