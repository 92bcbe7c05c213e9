#include "core/run/inputs/publisher.h"

#include "core/base/json.h"

#include <algorithm>

namespace fuselens {

Publisher::Publisher(const std::vector<std::filesystem::path>& models, const std::string& preprocess) {
    std::error_code ignored;
    if (std::ranges::contains(picturePresets, preprocess)) {
        preset_ = preprocess;
    } else if (std::filesystem::is_directory(preprocess, ignored)) {
        folders_.emplace_back(preprocess);
    } else if (std::filesystem::exists(preprocess, ignored)) {
        namedFile_ = preprocess;
        folders_.push_back(namedFile_.parent_path());
    } else if (!preprocess.empty()) {
        throw Error("--preprocess takes {}, or a file or folder of settings, and there is no {}.",
                    joined(picturePresets, ", "), quote(preprocess));
    }
    for (const std::filesystem::path& model : models) {
        const std::filesystem::path folder = std::filesystem::absolute(model, ignored).lexically_normal().parent_path();
        folders_.append_range(std::array{folder, folder.parent_path()});
        if (modelFolder_.empty())
            modelFolder_ = folder;
    }
}

std::optional<std::filesystem::path> Publisher::find(std::initializer_list<const char*> names) const {
    for (const std::filesystem::path& folder : folders_)
        for (const char* name : names)
            if (std::error_code ignored; std::filesystem::is_regular_file(folder / name, ignored))
                return folder / name;
    return {};
}

std::optional<std::filesystem::path> Publisher::settings(std::initializer_list<const char*> names) const {
    return namedFile_.empty() ? find(names) : namedFile_;
}

Json Publisher::entry(const char* file, const char* key) const try {
    Json found;
    if (const auto path = find({file}))
        withSettings(*path, [&](const Json& all) { found = all.value(key, found); });
    return found;
} catch (const Error&) {
    return {}; // a file of that name may be about something else altogether
}

Error Publisher::noSettings(std::string_view what, std::string_view file, std::string_view otherChoices) const {
    return Error(
        "nothing says how {} this model's input. There is no {} in {} or the folder above. Name such a file or "
        "its folder with --preprocess{}",
        what, file, printable(modelFolder_.string(), 1000), otherChoices);
}

void withSettings(const std::filesystem::path& file, const std::function<void(const Json&)>& use) {
    withFileInErrors("read", file, [&] {
        constexpr std::uint64_t largest = 1 << 26;
        const InputFile source(file);
        if (source.size() > largest)
            throw Error("it is larger than {}, which is too much for settings", byteSize(largest));
        try {
            Json settings = parseShallow(source.read(0, source.size()), "settings");
            if (!settings.is_object())
                throw Error("it is no JSON object");
            // Publishers write null for what they have not set.
            for (auto item = settings.begin(); item != settings.end();)
                item = item->is_null() ? settings.erase(item) : std::next(item);
            use(settings);
        } catch (const Json::exception& failure) {
            throw Error("{}", causeOfJsonFailure(failure));
        }
    });
}

} // namespace fuselens
