// Typed indexes of a model's nodes, values and graphs. A default id means "none", as for an omitted optional input.
#pragma once

#include <cstdint>
#include <functional>
#include <limits>

namespace fuselens {

template <typename Tag>
struct Id {
    static constexpr std::uint32_t none = std::numeric_limits<std::uint32_t>::max();
    std::uint32_t index = none;

    explicit operator bool() const { return index != none; }
    auto operator<=>(const Id&) const = default;
};

using NodeId = Id<struct NodeTag>;
using ValueId = Id<struct ValueTag>;
using GraphId = Id<struct GraphTag>;

} // namespace fuselens

template <typename Tag>
struct std::hash<fuselens::Id<Tag>> { // NOLINT(bugprone-std-namespace-modification): for our type
    std::size_t operator()(fuselens::Id<Tag> id) const noexcept { return id.index; }
};
