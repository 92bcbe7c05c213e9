#pragma once

#include "core/base/text.h"

#include <stdexcept>

namespace fuselens {

/// A failure whose message is written for users.
class Error : public std::runtime_error {
public:
    template <typename... Args>
    explicit Error(std::format_string<const Args&...> format, const Args&... args)
        : std::runtime_error(formatted(format, args...)) {}
};

} // namespace fuselens
