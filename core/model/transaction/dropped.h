#pragma once

#include <cstdint>

namespace fuselens {

/// What a model held to no purpose, besides nodes.
struct Dropped {
    std::size_t unreadWeights = 0;
    std::size_t equalWeights = 0;
    std::size_t functions = 0;
    std::size_t imports = 0;
    /// Of the weights.
    std::int64_t bytes = 0;

    bool operator==(const Dropped&) const = default;
    Dropped operator+(const Dropped& other) const {
        return {unreadWeights + other.unreadWeights, equalWeights + other.equalWeights, functions + other.functions,
                imports + other.imports, bytes + other.bytes};
    }
};

} // namespace fuselens
