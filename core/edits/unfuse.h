// The edits that write the same computation with other operators.
#pragma once

#include "core/edits/edit.h"

namespace fuselens::edits {

struct SetOpset {
    static constexpr auto key = "opset";
    /// What ONNX Runtime runs.
    static constexpr int earliest = 7;
    static constexpr int latest = 28;
    int opset = 0;

    Fields fields() { return {{"opset", &opset}}; }
    std::string description() const { return formatted("Set the opset to {}", opset); }
};
Claim apply(Model& model, const SetOpset& edit);

/// Without nodes, it takes all that are outside the standard.
struct Unfuse {
    static constexpr auto key = "unfuse";
    std::vector<Place> nodes;

    Fields fields() { return {{"nodes", &nodes}}; }
    std::string description() const { return "Unfuse " + (nodes.empty() ? "all" : namesOrCount(nodes, "node")); }
};
Claim apply(Model& model, const Unfuse& edit);

} // namespace fuselens::edits
