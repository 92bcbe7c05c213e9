#include "core/files/read.h"

#include "core/files/from_proto.h"
#include "core/files/text_format.h"
#include "core/files/wire.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <charconv>
#include <future>

namespace fuselens {
namespace {

namespace fs = std::filesystem;

bool isInside(const fs::path& path, const fs::path& folder) {
    return std::ranges::mismatch(folder, path).in1 == folder.end();
}

std::shared_ptr<const InputFile> openDataFile(const fs::path& model, const std::string& location) {
    const fs::path folder = fs::absolute(model).parent_path();
    const fs::path path = folder / location;
    const auto unusable = [&](const std::string& cause) {
        return std::make_shared<InputFile>(path, formatted("its weights file \"{}\" {}", printable(location), cause));
    };
    // In a Hugging Face cache, the model and its data are both links into one other folder.
    std::error_code error;
    const fs::path real = fs::weakly_canonical(path, error);
    if (fs::path(location).is_absolute() || (!isInside(real, fs::weakly_canonical(folder, error)) &&
                                             real.parent_path() != fs::weakly_canonical(model, error).parent_path()))
        return unusable("lies outside the model's folder");
    try {
        return std::make_shared<InputFile>(path);
    } catch (const Error& failure) {
        return unusable(formatted("cannot be read: {}", failure.what()));
    }
}

std::uint64_t numberEntry(const onnx::TensorProto& tensor, std::string_view key) {
    const std::string text = externalEntry(tensor, key);
    std::uint64_t number = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    if (!text.empty() && (error != std::errc() || end != text.data() + text.size()))
        throw Error("the tensor {} has the {} {}", quote(tensor.name()), key, quote(text));
    return number;
}

/// Opens the files that the model's external tensors name, adds them to `source`, and marks those tensors as on disk. A
/// file that is missing or lies outside the model's folder is added with its problem, so the model still opens.
void openExternalData(onnx::ModelProto& model, Source& source) {
    std::unordered_map<std::string, std::size_t> indexes{{formatted("{}0", diskMark), 0}};
    forEach<onnx::TensorProto>(model, [&](onnx::TensorProto& tensor) {
        if (tensor.data_location() != onnx::TensorProto::EXTERNAL)
            return;
        const std::string location = externalEntry(tensor, "location");
        const auto [entry, isNew] = indexes.try_emplace(location, source.files.size());
        if (isNew)
            source.files.push_back(openDataFile(source.path, location));
        const Storage& file = *source.files[entry->second];
        const std::uint64_t offset = numberEntry(tensor, "offset");
        std::uint64_t length = numberEntry(tensor, "length");
        if (length == 0)
            length = rawSize(tensor).value_or(file.size() - std::min(offset, file.size()));
        if (file.problem().empty() && (offset > file.size() || length > file.size() - offset))
            throw Error("its weights file {} is too short for the tensor {}", quote(location), quote(tensor.name()));
        setOnDisk(tensor, entry->second, offset, length);
        if (length < largeTensorBytes && file.problem().empty())
            loadFromDisk(tensor, source.files); // runtimes want shapes and axes inside the model
    });
}

constexpr std::uint64_t largestText = 1'000'000'000;

/// Throws a helpful Error for the kinds of file that people mistake for ONNX models.
void refuseLookAlikes(const InputFile& file) {
    if (file.size() == 0)
        throw Error("the file is empty");
    struct Signature {
        std::size_t offset;
        std::string_view bytes;
        std::string_view what;
    };
    constexpr auto signatures = std::to_array<Signature>({
        {0, "version https://git-lfs", "a Git LFS pointer; \"git lfs pull\" fetches the model"},
        {0, "<!DOCTYPE", "a web page, not the model that it shows"},
        {0, "<!doctype", "a web page, not the model that it shows"},
        {0, "<html", "a web page, not the model that it shows"},
        {0, "PK\3\4", "a zip archive, such as a PyTorch checkpoint, not an ONNX model"},
        {0, "\x80\x02", "a Python pickle, such as a PyTorch checkpoint, not an ONNX model"},
        {4, "ORTM", "in ONNX Runtime's own .ort format; open the .onnx file that it was made from"},
        {5, {"\0\0\0{\"", 5}, "a safetensors file, which holds weights but no graph"},
    });
    std::string head = file.read(0, std::min<std::uint64_t>(file.size(), 256));
    // Saved pages often start with a byte-order mark or blank lines.
    if (const auto start = head.find_first_not_of("\xEF\xBB\xBF \t\r\n");
        start != std::string::npos && head[start] == '<')
        head.erase(0, start);
    for (const auto& [offset, bytes, what] : signatures)
        if (head.size() > offset && std::string_view(head).substr(offset).starts_with(bytes))
            throw Error("it is {}", what);
}

} // namespace

bool isTextFormat(const std::filesystem::path& path) {
    const std::string extension = absl::AsciiStrToLower(path.extension().string());
    return extension == ".onnxtxt" || extension == ".onnxtext";
}

Model readModel(const std::filesystem::path& path, const std::shared_ptr<const Operators>& operators) {
    return withFileInErrors("open", path, [&] {
        // libonnx takes as long to register its operators as a large graph takes to parse, so both run at once.
        [[maybe_unused]] const auto schemas = std::async([] { schemaOf("Identity", 1); });
        const auto file = std::make_shared<InputFile>(path);
        refuseLookAlikes(*file);
        if (isTextFormat(path) && file->size() > largestText)
            throw Error("it is over {}, the limit for ONNX text", byteSize(largestText));
        onnx::ModelProto proto =
            isTextFormat(path) ? parseText(file->read(0, file->size())) : parseWithoutWeights(*file);
        if (!proto.has_graph())
            throw Error("it holds no ONNX graph");
        if (proto.opset_import().empty() && proto.ir_version() >= 3)
            throw Error("it imports no opset, so it is cut off or incomplete");
        const auto source = std::make_shared<Source>(path, Storages{file});
        openExternalData(proto, *source);
        return modelFromProto(std::move(proto), source, operators);
    });
}

std::vector<std::string> missingWeightsOf(const Model& model) {
    std::vector<std::string> problems;
    for (const auto& file : model.source().files)
        if (!file->problem().empty())
            problems.push_back(file->problem());
    return problems;
}

} // namespace fuselens
