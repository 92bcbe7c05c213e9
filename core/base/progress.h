#pragma once

#include <cstdint>
#include <exception>
#include <functional>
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
};

} // namespace fuselens
