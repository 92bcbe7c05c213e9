#include "core/base/safe_text.h"

#include "core/base/text.h"

#include <algorithm>
#include <array>
#include <bit>

namespace fuselens {
namespace {

/// Controls, marks of direction with the separators of lines, and what is no character.
constexpr auto unsafeRanges = std::to_array<std::pair<char32_t, char32_t>>(
    {{0x7F, 0x9F}, {0x61C, 0x61C}, {0x200E, 0x200F}, {0x2028, 0x202E}, {0x2066, 0x2069}, {0xFFFE, 0xFFFF}});

bool isUnsafe(char32_t code) {
    return std::ranges::any_of(unsafeRanges,
                               [=](const auto& range) { return code >= range.first && code <= range.second; });
}

/// The first character and its length in bytes, which is 0 if it is not valid UTF-8.
std::pair<char32_t, std::size_t> decode(std::string_view text) {
    const auto lead = static_cast<unsigned char>(text.front());
    const auto length = static_cast<std::size_t>(std::countl_one(lead));
    if (length == 0)
        return {lead, 1};
    if (length == 1 || length > std::min(4UZ, text.size()))
        return {};
    char32_t code = lead & (0x7F >> length);
    for (const char next : text.substr(1, length - 1)) {
        if ((next & 0xC0) != 0x80)
            return {};
        code = code << 6 | (next & 0x3F);
    }
    constexpr std::array<char32_t, 3> least{0x80, 0x800, 0x10000};
    const bool isValid = code >= least.at(length - 2) && code <= 0x10FFFF && (code < 0xD800 || code > 0xDFFF);
    return {code, isValid ? length : 0};
}

} // namespace

std::string safeText(std::string_view text) {
    std::string result;
    while (!text.empty()) {
        const auto [code, length] = decode(text);
        if (length == 0 || (code < 0x20 && code != '\n'))
            result += formatted("\\x{:02x}", static_cast<unsigned char>(text.front()));
        else if (code >= 0x7F && isUnsafe(code))
            result += formatted("\\u{:04x}", static_cast<unsigned>(code));
        else
            result += text.substr(0, length);
        text.remove_prefix(std::max(length, 1UZ));
    }
    return result;
}

} // namespace fuselens
