#include "core/base/text.h"

#include "core/base/safe_text.h"

#include <algorithm>
#include <array>

namespace fuselens {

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
