// Progress reports and cancellation for long operations.
#pragma once

#include <cstdint>
#include <exception>
#include <functional>
#include <string>
#include <string_view>

namespace fuselens {

/// What a Progress listener throws to stop the work.
class Cancelled : public std::exception {};

/// A callback that is told how far an operation has come. A default Progress ignores the reports.
struct Progress {
    std::function<void(std::string_view stage, std::uint64_t done, std::uint64_t total)> listener;

    void operator()(std::string_view stage, std::uint64_t done, std::uint64_t total) const {
        if (listener)
            listener(stage, done, total);
    }

    /// A Progress for a subtask: whatever the subtask reports, the listener gets this stage and these counts.
    Progress as(std::string stage, std::uint64_t done = 0, std::uint64_t total = 0) const {
        return {[*this, stage = std::move(stage), done, total](auto... /*reported*/) { (*this)(stage, done, total); }};
    }
};

} // namespace fuselens
