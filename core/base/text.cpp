#include "core/base/text.h"

#include <utf8.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace fuselens {
namespace {

/// Control characters, marks of writing direction, line separators and noncharacters.
constexpr auto unsafeRanges = std::to_array<std::pair<char32_t, char32_t>>(
    {{0x7F, 0x9F}, {0x61C, 0x61C}, {0x200E, 0x200F}, {0x2028, 0x202E}, {0x2066, 0x2069}, {0xFFFE, 0xFFFF}});

bool isUnsafe(char32_t code) {
    return std::ranges::any_of(unsafeRanges,
                               [=](const auto& range) { return code >= range.first && code <= range.second; });
}

void appendEscaped(std::string& result, std::string_view valid) {
    for (const auto* next = valid.begin(); next != valid.end();) {
        const auto* const start = next;
        const char32_t code = utf8::unchecked::next(next);
        if (code < 0x20 && code != '\n')
            result += formatted("\\x{:02x}", static_cast<unsigned>(code));
        else if (code >= 0x7F && isUnsafe(code))
            result += formatted("\\u{:04x}", static_cast<unsigned>(code));
        else
            result.append(start, next);
    }
}

} // namespace

std::string safeText(std::string_view text) {
    std::string result;
    while (!text.empty()) {
        const std::size_t valid = utf8::find_invalid(text.begin(), text.end()) - text.begin();
        appendEscaped(result, text.substr(0, valid));
        if (valid < text.size())
            result += formatted("\\x{:02x}", static_cast<unsigned char>(text[valid]));
        text.remove_prefix(std::min(valid + 1, text.size()));
    }
    return result;
}

std::string printable(std::string_view text, std::size_t limit) {
    // A character that the limit would split stays whole.
    std::size_t end = std::min(limit, text.size());
    while (end < text.size() && end - limit < 3 && (text[end] & 0xC0) == 0x80)
        ++end;
    std::string result = safeText(text.substr(0, end));
    for (std::size_t at = 0; (at = result.find('\n', at)) != std::string::npos;)
        result.replace(at, 1, "\\x0a");
    return end < text.size() ? result + "…" : result;
}

std::string formattedFrom(std::string_view format, std::format_args args) {
    return std::vformat(format, args);
}

std::string quote(std::string_view name) {
    return "“" + printable(name) + "”";
}

std::string counted(std::size_t count, std::string_view one, std::string_view many) {
    if (count == 1)
        return formatted("1 {}", one);
    return many.empty() ? formatted("{} {}s", count, one) : formatted("{} {}", count, many);
}

std::string cosineText(double cosine) {
    const double decimals = cosine < 1 ? std::clamp(std::ceil(-std::log10(1 - cosine)) + 1, 2.0, 9.0) : 2;
    return formatted("{:.{}g}", cosine, static_cast<int>(decimals));
}

std::string percentText(double share) {
    return share < 0.001 ? "under 0.1%" : formatted("{:.{}f}%", 100 * share, share < 0.0995 ? 1 : 0);
}

std::string shellWord(std::string_view word) {
    const auto isHarmless = [](unsigned char c) {
        return std::isalnum(c) != 0 || std::string_view("_@%+=:,./-").contains(static_cast<char>(c));
    };
    if (!word.empty() && std::ranges::all_of(word, isHarmless))
        return std::string(word);
    std::string quoted = "'";
    for (const char c : word)
        quoted += c == '\'' ? R"('\'')" : std::string(1, c);
    return quoted + "'";
}

std::string byteSize(std::uint64_t bytes) {
    if (bytes < 1000)
        return counted(bytes, "byte");
    constexpr std::array units{"kB", "MB", "GB", "TB"};
    double size = static_cast<double>(bytes) / 1000;
    std::size_t unit = 0;
    for (; size >= 999.5 && unit + 1 < units.size(); ++unit)
        size /= 1000;
    return formatted("{:.3g} {}", size, units.at(unit));
}

bool mentions(std::string name, std::initializer_list<std::string_view> words) {
    std::ranges::transform(name, name.begin(), [](unsigned char c) { return std::tolower(c); });
    return std::ranges::any_of(words, [&](std::string_view word) { return name.contains(word); });
}

} // namespace fuselens
