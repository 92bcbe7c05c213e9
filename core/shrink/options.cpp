#include "core/shrink/options.h"

#include "core/base/file.h"
#include "core/files/dry_export.h"

#include <absl/strings/ascii.h>

#include <charconv>
#include <cmath>

namespace fuselens {

std::uint64_t fileSizeOf(const Model& model, const ShrinkOptions& options, const Progress& progress) {
    if (!options.maxBytes)
        return DryExport::of(model).bytes;
    return exportModel(model, model, TemporaryFolder().path() / options.fileName.filename(),
                       {false, progress.as("Fitting the size"), options.weights, {}, /*isScratch=*/true})
        .bytes;
}

std::optional<std::uint64_t> parseByteSize(std::string_view text) {
    static const std::map<std::string, double> units{
        {"", 1},    {"b", 1},    {"k", 1e3},      {"kb", 1e3},     {"m", 1e6},      {"mb", 1e6},
        {"g", 1e9}, {"gb", 1e9}, {"kib", 0x1p10}, {"mib", 0x1p20}, {"gib", 0x1p30},
    };
    text = absl::StripAsciiWhitespace(text);
    double number = 0;
    const char* end = std::to_address(text.end());
    const char* rest = std::from_chars(std::to_address(text.begin()), end, number).ptr;
    const auto unit = units.find(absl::AsciiStrToLower(absl::StripAsciiWhitespace({rest, end})));
    const double bytes = unit == units.end() ? 0 : std::round(number * unit->second);
    return bytes >= 1 && bytes < 1e18 ? std::optional(static_cast<std::uint64_t>(bytes)) : std::nullopt;
}

} // namespace fuselens
