// The source text of the built-in fusions, which the build embeds in the program.
#pragma once

#include <string_view>
#include <utility>
#include <vector>

namespace fuselens {

/// The names and texts of the files in core/fuse/fusions, in rules or in C++.
std::vector<std::pair<std::string_view, std::string_view>> builtInFusionFiles();

} // namespace fuselens
