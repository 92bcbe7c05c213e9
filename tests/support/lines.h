#pragma once

#include "core/base/text.h"

#include <ranges>

namespace fuselens::tests {

/// For the text of a large model: a line for each number below `count`.
inline std::string linesOf(int count, std::string (*line)(int)) {
    return joined(std::views::iota(0, count), "\n", line);
}

} // namespace fuselens::tests
