// Helpers for reading the JSON files that users write.
#pragma once

#include "core/base/error.h"

#include <nlohmann/json.hpp>

#include <algorithm>

namespace fuselens {

using Json = nlohmann::ordered_json;

/// Parses JSON of limited depth, since copying or printing deep nesting would overflow the stack.
inline Json parseShallow(std::string_view text, std::string_view what) {
    const auto shallow = [what](int depth, Json::parse_event_t /*event*/, Json& /*parsed*/) {
        if (depth > 16)
            throw Error("it is nested too deeply to be {}", what);
        return true;
    };
    return Json::parse(text.data(), text.data() + text.size(), shallow);
}

/// Throws Error on any other key, so that a misspelt key does not pass as absent.
inline void allowOnly(const Json& object, std::initializer_list<std::string_view> keys) {
    for (const auto& item : object.items())
        if (!std::ranges::contains(keys, item.key()))
            throw Error("{} has no meaning here", quote(item.key()));
}

inline const Json& listAt(const Json& object, const char* key) {
    if (!object.at(key).is_array())
        throw Error("{} must be a list", quote(key));
    return object.at(key);
}

/// The exception's message without the library's prefix "[json.exception.…] ".
inline std::string causeOfJsonFailure(const std::exception& failure) {
    const std::string_view text = failure.what();
    return printable(text.starts_with("[json") ? text.substr(text.find("] ") + 2) : text, 400);
}

} // namespace fuselens
