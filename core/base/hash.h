// Combines hashes. The order of the parts matters.
#pragma once

#include <cstdint>
#include <functional>

namespace fuselens {

constexpr std::uint64_t mix(std::uint64_t first, std::uint64_t second) {
    const auto scramble = [](std::uint64_t bits) {
        for (int round = 0; round < 2; ++round)
            bits = (bits ^ (bits >> 32)) * 0x9E3779B97F4A7C15;
        return bits ^ (bits >> 29);
    };
    return scramble(scramble(first + 1) + second);
}

/// Accumulates a hash of anything that std::hash takes.
struct Hash {
    std::uint64_t value = 0;

    template <typename... Parts>
    void add(const Parts&... parts) {
        ((value = mix(value, std::hash<Parts>()(parts))), ...);
    }
};

} // namespace fuselens
