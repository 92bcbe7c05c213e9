// The exception for failures whose message is written for users.
#pragma once

#include "core/base/text.h"

#include <stdexcept>

namespace fuselens {

class Error : public std::runtime_error {
public:
    template <typename... Args>
    explicit Error(std::format_string<const Args&...> format, const Args&... args)
        : std::runtime_error(formatted(format, args...)) {}
};

} // namespace fuselens
