// The built-in fusions that are written as rules, whose text the build embeds in the program.
#pragma once

#include <string_view>
#include <vector>

namespace fuselens {

/// The texts of the .rule files in core/fuse/fusions.
std::vector<std::string_view> builtInRules();

} // namespace fuselens
