#include "core/files/external_data.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/files/wire.h"

#include <algorithm>
#include <charconv>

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

} // namespace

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
        if (length < largeTensor && file.problem().empty())
            loadFromDisk(tensor, source.files); // runtimes want shapes and axes inside the model
    });
}

} // namespace fuselens
