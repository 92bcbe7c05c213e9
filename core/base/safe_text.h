#pragma once

#include <string>
#include <string_view>

namespace fuselens {

/// With an escape in place of all that a terminal obeys, that reorders a line, or that XML forbids. Line breaks stay.
/// Valid JSON stays valid, and means the same.
std::string safeText(std::string_view text);

} // namespace fuselens
