#include "core/base/text.h"

#include <array>
#include <format>

namespace fuselens {

std::string printable(std::string_view text, std::size_t limit) {
    const auto byte = [&](std::size_t i) { return i < text.size() ? static_cast<unsigned char>(text[i]) : 0; };
    std::string result;
    for (std::size_t i = 0; i < text.size(); ++i) {
        const bool continuesCharacter = (byte(i) & 0xC0) == 0x80;
        if (i >= limit + (continuesCharacter ? 3 : 0))
            return result + "…";
        // Terminals also obey U+0080 to U+009F, which take two bytes.
        const bool wideControl = byte(i) == 0xC2 && (byte(i + 1) & 0xE0) == 0x80;
        i += wideControl ? 1 : 0;
        if (wideControl || byte(i) < 0x20 || byte(i) == 0x7F)
            result += std::format("\\x{:02x}", byte(i));
        else
            result += text[i];
    }
    return result;
}

std::string quote(std::string_view name) {
    return "“" + printable(name) + "”";
}

std::string counted(std::size_t count, std::string_view one, std::string_view many) {
    if (count == 1)
        return std::format("1 {}", one);
    return many.empty() ? std::format("{} {}s", count, one) : std::format("{} {}", count, many);
}

std::string byteSize(std::uint64_t bytes) {
    if (bytes < 1000)
        return counted(bytes, "byte");
    constexpr std::array units{"kB", "MB", "GB", "TB"};
    double size = static_cast<double>(bytes) / 1000;
    std::size_t unit = 0;
    for (; size >= 999.5 && unit + 1 < units.size(); ++unit)
        size /= 1000;
    return std::format("{:.3g} {}", size, units.at(unit));
}

} // namespace fuselens
