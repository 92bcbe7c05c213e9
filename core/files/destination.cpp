#include "core/files/destination.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/files/read.h"
#include "core/files/text_format.h"
#include "core/files/wire.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <set>

namespace fuselens {
namespace {

namespace fs = std::filesystem;

std::optional<onnx::ModelProto> modelAt(const fs::path& path) {
    try {
        const InputFile file(path);
        onnx::ModelProto proto = isTextFormat(path) ? parseText(file.read(0, file.size())) : parseWithoutWeights(file);
        return proto.has_graph() && proto.has_ir_version() ? std::optional(std::move(proto)) : std::nullopt;
    } catch (const Error&) {
        return {};
    }
}

/// Nothing in a data file says which models use it, and it may have any name.
bool mayHoldWeights(const fs::path& path, const std::string& ending) {
    std::error_code ignored;
    return ending != ".onnx" && !isTextFormat(path) && fs::is_regular_file(path, ignored) &&
           !fs::is_empty(path, ignored) && !modelAt(path);
}

} // namespace

void refuseUnfitDestination(const Model& model, const fs::path& path) {
    constexpr std::array<std::string_view, 6> otherFormats{".json",     ".onnxjson",  ".pbtxt",
                                                           ".prototxt", ".textproto", ".txtpb"};
    const std::string ending = absl::AsciiStrToLower(path.extension().string());
    if (std::ranges::contains(otherFormats, ending))
        throw Error("onnx reads a file that ends in {} as {}, which Fuselens does not write; use .onnx or .onnxtxt",
                    ending, ending.ends_with("json") ? "JSON" : "protobuf's text format");
    std::error_code ignored;
    for (const auto& storage : model.source().files | std::views::drop(1))
        if (const auto* file = dynamic_cast<const InputFile*>(storage.get());
            file && fs::equivalent(file->path(), path, ignored))
            throw Error("it holds the weights of {}", printable(model.source().path.filename().string()));
    if (mayHoldWeights(path, ending))
        throw Error("it is no ONNX model and may hold the weights of one; choose another name, or remove it first");
}

std::string dataLeftBehindAt(const fs::path& path) {
    constexpr std::size_t listed = 3;
    std::set<std::string> files;
    if (auto replaced = modelAt(path))
        forEach<onnx::TensorProto>(*replaced,
                                   [&](const auto& tensor) { files.insert(externalEntry(tensor, "location")); });
    std::error_code ignored;
    std::erase_if(files,
                  [&](const std::string& name) { return !fs::is_regular_file(path.parent_path() / name, ignored); });
    if (files.empty())
        return "";
    const std::vector<std::string> first(std::from_range, files | std::views::take(listed));
    return formatted("the model that it replaces had weights in {}{}; they were kept, since a backup may need them, "
                     "and can be deleted if none does",
                     joined(first, ", ", quote),
                     files.size() > listed ? formatted(" and {} more files", files.size() - listed) : "");
}

} // namespace fuselens
