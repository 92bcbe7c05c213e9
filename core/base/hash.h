#pragma once

#include <cstdint>

namespace fuselens {

/// A hash of two numbers, in order.
constexpr std::uint64_t mix(std::uint64_t first, std::uint64_t second) {
    const auto scramble = [](std::uint64_t bits) {
        for (int round = 0; round < 2; ++round)
            bits = (bits ^ (bits >> 32)) * 0x9E3779B97F4A7C15;
        return bits ^ (bits >> 29);
    };
    return scramble(scramble(first + 1) + second);
}

} // namespace fuselens
