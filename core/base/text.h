// Formats text for users, and escapes untrusted text such as the names in a model.
#pragma once

#include <cstdint>
#include <format>
#include <functional>
#include <string>
#include <string_view>

namespace fuselens {

/// Escapes invalid UTF-8, terminal controls, marks of writing direction, and whatever XML forbids. Line breaks stay.
/// Valid JSON stays valid, and means the same.
std::string safeText(std::string_view text);

/// Text from a model, made fit for one line of a label or terminal: no control characters, and cut to `limit` bytes.
std::string printable(std::string_view text, std::size_t limit = 200);

std::string formattedFrom(std::string_view format, std::format_args args);

/// Like std::format, without the seconds that it takes to compile in every file that calls it.
template <typename... Args>
std::string formatted(std::format_string<const Args&...> format, const Args&... args) {
    return formattedFrom(format.get(), std::make_format_args(args...));
}

/// The name, made printable, in quotation marks.
std::string quote(std::string_view name);

/// "1 node", "2 nodes".
std::string counted(std::size_t count, std::string_view one, std::string_view many = {});

/// Whether the name contains one of the words, in upper or lower case.
bool mentions(std::string name, std::initializer_list<std::string_view> words);

/// "0.991", "0.999998": with two digits of the distance from 1, which is what matters of a cosine.
std::string cosineText(double cosine);

/// "100%", "12%", "0.3%", "under 0.1%", of a share from 0 to 1.
std::string percentText(double share);

/// The word in quotation marks for a shell, if it needs them.
std::string shellWord(std::string_view word);

/// "436 MB".
std::string byteSize(std::uint64_t bytes);

template <typename Range, typename ToText = std::identity>
std::string joined(const Range& items, std::string_view separator, ToText toText = {}) {
    std::string result;
    bool first = true;
    for (const auto& item : items) {
        if (!first)
            result += separator;
        result += std::invoke(toText, item);
        first = false;
    }
    return result;
}

} // namespace fuselens
