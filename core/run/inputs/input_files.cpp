#include "core/run/inputs/input_files.h"

#include "core/run/inputs/reader.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <set>

namespace fuselens {
namespace {

using Path = std::filesystem::path;
using FileKind = FileOfInputs::Kind;

bool isFolder(const Path& path) {
    std::error_code ignored;
    return std::filesystem::is_directory(path, ignored);
}

bool pathExists(const Path& path) {
    std::error_code ignored;
    return std::filesystem::exists(path, ignored);
}

/// Some of these formats cannot be decoded. They are listed so that such files are reported, and not passed over.
std::optional<FileKind> kindByEnding(const Path& path) {
    static const std::map<FileKind, std::set<std::string>> endings{
        {FileKind::Array, {".npy", ".pb"}},
        {FileKind::Archive, {".npz"}},
        {FileKind::Picture,
         {".jpg", ".jpeg", ".jfif", ".png", ".webp", ".bmp", ".ppm", ".pgm", ".gif", ".tif", ".tiff", ".heic", ".heif",
          ".avif", ".jxl"}},
        {FileKind::Text, {".txt"}},
        {FileKind::Sound, {".wav", ".flac", ".ogg", ".oga", ".opus", ".mp3", ".aif", ".aiff", ".m4a", ".aac"}}};
    for (const auto& [kind, own] : endings)
        if (own.contains(absl::AsciiStrToLower(path.extension().native())))
            return kind;
    return {};
}

/// Lists a folder without hidden files, such as macOS's “._” files. Shorter names come first: set_2 before set_10.
std::vector<Path> entriesOf(const Path& folder) {
    std::vector<Path> entries;
    std::error_code error;
    for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error))
        if (!entry->path().filename().native().starts_with('.'))
            entries.push_back(entry->path());
    if (error)
        throw fileError("read", folder, error.message());
    std::ranges::sort(entries, {}, [](const Path& path) { return std::pair(path.native().size(), path); });
    return entries;
}

std::vector<FileOfInputs> setsInFolder(const Path& folder) {
    std::vector<FileOfInputs> files;
    if (!tensorFilesIn(folder).empty())
        files.push_back({FileKind::TestData, folder, "", folder});
    for (const Path& entry : entriesOf(folder))
        if (!tensorFilesIn(entry).empty())
            files.push_back({FileKind::TestData, entry, "", folder});
        else if (kindByEnding(entry) == FileKind::Archive)
            files.push_back({FileKind::Archive, entry, "", folder});
    return files;
}

/// The kinds that a folder is searched for. Others, such as a list of labels among pictures, are no inputs.
std::set<FileKind> kindsFor(const std::string& input, const Model& model) {
    std::set<FileKind> kinds;
    for (const auto& [kind, ids] : {std::pair{FileKind::Picture, inputsForPictures(model)},
                                    {FileKind::Text, inputsForText(model)},
                                    {FileKind::Sound, inputsForSound(model)}})
        if (std::ranges::any_of(ids, [&](ValueId id) { return input.empty() || model[id].name == input; }))
            kinds.insert(kind);
    return kinds;
}

std::vector<FileOfInputs> samplesInFolder(const Path& top, const std::string& input, const Model& model) {
    const std::set<FileKind> kinds = kindsFor(input, model);
    std::vector<FileOfInputs> files;
    std::vector folders{top};
    // A link may lead back to a folder that has been seen.
    std::set<Path> seen;
    for (std::size_t next = 0; next < folders.size(); ++next) {
        if (std::error_code ignored; !seen.insert(std::filesystem::canonical(folders[next], ignored)).second)
            continue;
        for (const Path& entry : entriesOf(folders[next]))
            if (isFolder(entry))
                folders.push_back(entry);
            else if (const auto kind = kindByEnding(entry); kind && kinds.contains(*kind))
                files.push_back({*kind, entry, input, top});
    }
    return files;
}

/// Splits NAME=PATH. Both a name and a path may have an equals sign in them.
std::pair<std::string, Path> inputAndPathOf(const std::string& spec, const Model& model) {
    std::pair<std::string, Path> longest{"", spec};
    for (const ValueId id : model[Model::mainGraph].inputs)
        if (const std::string& name = model[id].name;
            spec.starts_with(name + "=") && name.size() > longest.first.size())
            longest = {name, spec.substr(name.size() + 1)};
    if (longest.first.empty() && spec.contains('=') && !pathExists(spec))
        throw Error("Cannot use {}: {}", printable(spec, 1000),
                    noSuchInput(model, spec.substr(0, spec.find('='))).what());
    return longest;
}

} // namespace

std::vector<FileOfInputs> filesOf(const std::string& spec, const Model& model) {
    const auto [input, path] = inputAndPathOf(spec, model);
    if (!isFolder(path)) {
        const FileKind kind = kindByEnding(path).value_or(FileKind::Archive);
        return {{kind == FileKind::Archive && !input.empty() ? FileKind::Array : kind, path, input}};
    }
    std::vector<FileOfInputs> files = input.empty() ? setsInFolder(path) : std::vector<FileOfInputs>();
    if (files.empty())
        files = samplesInFolder(path, input, model);
    if (files.empty())
        throw fileError("use", path,
                        input.empty()
                            ? "it holds no .npz file, no test-data set with an input_0.pb, and no pictures, "
                              "text or sound that the model has an input for"
                            : formatted("it holds no pictures, text or sound for the input {}", quote(input)));
    return files;
}

std::vector<Path> tensorFilesIn(const Path& testData) {
    std::vector<Path> files;
    for (Path file; pathExists(file = testData / formatted("input_{}.pb", files.size()));)
        files.push_back(file);
    return files;
}

std::vector<Path> inputFiles(const std::vector<std::string>& specs, const Model& model) {
    std::vector<Path> paths;
    for (const std::string& spec : specs)
        try {
            for (const FileOfInputs& file : filesOf(spec, model))
                paths.append_range(file.kind == FileKind::TestData ? tensorFilesIn(file.path) : std::vector{file.path});
        } catch (const Error&) {
            continue; // reading the inputs reports this error
        }
    return paths;
}

bool isInputSpec(const std::string& spec) {
    return spec.contains('=') || kindByEnding(spec) || isFolder(spec);
}

std::vector<std::string> requiredInputsOf(const Model& model) {
    std::vector<std::string> names;
    for (const ValueId id : model[Model::mainGraph].inputs)
        if (!model[id].stored)
            names.push_back(model[id].name);
    return names;
}

Error noSuchInput(const Model& model, const std::string& name) {
    const std::vector<std::string> required = requiredInputsOf(model);
    return Error("the model has no input {}. It takes {}", quote(name),
                 required.empty() ? "none" : joined(required | std::views::take(20), ", ", quote));
}

} // namespace fuselens
