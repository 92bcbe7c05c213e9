#include "core/base/safe_text.h"

#include "core/base/text.h"

#include <utf8.h>

#include <algorithm>
#include <array>

namespace fuselens {
namespace {

/// Controls, marks of direction with the separators of lines, and what is no character.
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

} // namespace fuselens
