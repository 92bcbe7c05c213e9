#pragma once

#include <cstdint>
#include <exception>
#include <functional>
#include <string>
#include <string_view>

namespace fuselens {

/// What a Progress listener throws to stop the work.
class Cancelled : public std::exception {};

/// Hears how far a long operation has come. The default one ignores it.
struct Progress {
    std::function<void(std::string_view stage, std::uint64_t done, std::uint64_t total)> listener;

    void operator()(std::string_view stage, std::uint64_t done, std::uint64_t total) const {
        if (listener)
            listener(stage, done, total);
    }

    /// A Progress for one part of the work. Whatever that part reports, the listener hears this stage.
    Progress as(std::string stage, std::uint64_t done = 0, std::uint64_t total = 0) const {
        return {[=, *this](auto... /*reported*/) { (*this)(stage, done, total); }};
    }
};

} // namespace fuselens
