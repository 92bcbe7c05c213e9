// The edits that express the same computation with other element types or other operators.
#pragma once

#include "core/edits/edit.h"

namespace fuselens::edits {

/// Changes the element type of an input or output of the model, by adding a Cast.
struct SetType {
    static constexpr auto key = "type";
    Place value;
    std::string type;

    Fields fields() { return {{"value", &value}, {"type", &type}}; }
    std::string description() const { return formatted("Make {} {}", printable(value.name), printable(type)); }
};
Claim apply(Model& model, const SetType& edit);

/// Makes the nodes compute in another type, by putting Casts around them.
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

struct SetOpset {
    static constexpr auto key = "opset";
    /// The range of opsets that ONNX Runtime can run.
    static constexpr int earliest = 7;
    static constexpr int latest = 28;
    int opset = 0;

    Fields fields() { return {{"opset", &opset}}; }
    std::string description() const { return formatted("Set the opset to {}", opset); }
};
Claim apply(Model& model, const SetOpset& edit);

/// Replaces nodes with their definitions. If `nodes` is empty, all non-standard nodes are unfused.
struct Unfuse {
    static constexpr auto key = "unfuse";
    std::vector<Place> nodes;

    Fields fields() { return {{"nodes", &nodes}}; }
    std::string description() const { return "Unfuse " + (nodes.empty() ? "all" : namesOrCount(nodes, "node")); }
};
Claim apply(Model& model, const Unfuse& edit);

} // namespace fuselens::edits
