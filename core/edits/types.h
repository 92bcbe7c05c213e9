// The edits that change element types by adding Casts.
#pragma once

#include "core/edits/edit.h"

namespace fuselens::edits {

/// Of an input or an output.
struct SetType {
    static constexpr auto key = "type";
    Place value;
    std::string type;

    Fields fields() { return {{"value", &value}, {"type", &type}}; }
    std::string description() const { return formatted("Make {} {}", printable(value.name), printable(type)); }
};
Claim apply(Model& model, const SetType& edit);

/// The nodes work on another type, between Casts.
struct ComputeIn {
    static constexpr auto key = "compute_in";
    std::vector<Place> nodes;
    std::string type;

    Fields fields() { return {{"nodes", &nodes}, {"type", &type}}; }
    std::string description() const {
        return formatted("Compute {} in {}", namesOrCount(nodes, "node"), printable(type));
    }
};
Claim apply(Model& model, const ComputeIn& edit);

} // namespace fuselens::edits
