#pragma once

#include <format>
#include <stdexcept>

namespace fuselens {

/// A failure whose message is written for users.
class Error : public std::runtime_error {
public:
    template <typename... Args>
    explicit Error(std::format_string<Args...> format, Args&&... args)
        : std::runtime_error(std::format(format, std::forward<Args>(args)...)) {}
};

} // namespace fuselens
