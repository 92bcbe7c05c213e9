// The files that a model's publisher ships beside it, as the Hugging Face hub lays them out. They say how pictures,
// text and sound become tensors, and what the classes are called.
#pragma once

#include "core/base/file.h"

#include <nlohmann/json_fwd.hpp>

#include <array>
#include <functional>
#include <optional>

namespace fuselens {

/// What --preprocess takes in place of a path.
inline constexpr std::array<std::string_view, 3> picturePresets{"imagenet", "unit", "bytes"};

class Publisher {
public:
    Publisher() = default;
    /// Files are looked for where `preprocess` says if it is a path, and then for each of the `models` in its folder
    /// and the one above. Throws Error if `preprocess` is neither empty, a preset nor a path that exists.
    Publisher(const std::vector<std::filesystem::path>& models, const std::string& preprocess);

    /// The nearest file that has one of these names.
    std::optional<std::filesystem::path> find(std::initializer_list<const char*> names) const;
    /// The same, but a file that the user has named comes first, whatever it is called.
    std::optional<std::filesystem::path> settings(std::initializer_list<const char*> names) const;
    /// An entry of config.json or another such file. Null if the file or the entry is missing or malformed.
    nlohmann::ordered_json entry(const char* file, const char* key) const;
    /// The error for a model without settings. `what` is, say, "pictures become", and `file` their usual name.
    Error noSettings(std::string_view what, std::string_view file, std::string_view otherChoices) const;

    /// One of `picturePresets`, or "".
    const std::string& preset() const { return preset_; }

private:
    std::string preset_;
    std::filesystem::path namedFile_;
    std::filesystem::path modelFolder_;
    std::vector<std::filesystem::path> folders_;
};

/// Reads a JSON object, and passes it to `use`. Every failure is an Error that names the file.
void withSettings(const std::filesystem::path& file, const std::function<void(const nlohmann::ordered_json&)>& use);

} // namespace fuselens
