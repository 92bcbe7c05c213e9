// Short, readable texts for attributes, names and places, for cards and lists that have little room.
#pragma once

#include "core/model/graph/model.h"

namespace fuselens {

/// An attribute's value as people say it: "int32" and "yes" rather than 6 and 1.
std::string readableValueOf(const Attribute& attribute);

/// The end of a name that is a path: "q_proj/MatMul" for "/model/layers.0/self_attn/q_proj/MatMul_output_0".
std::string shortName(std::string_view name);

/// Shortens the usual long names of sizes in a text: "batch×seq" for "batch_size×sequence_length".
class SizeNames {
public:
    /// Nothing is shortened if two of the model's size names would become equal.
    explicit SizeNames(const Model& model);

    std::string abbreviate(std::string text) const;

private:
    bool shortens_ = true;
};

/// Says where a node is, with enough of its module path to tell it from the `others`: "layer.3 · attention".
std::string placeOf(const Model& model, NodeId node, const std::vector<NodeId>& others);

} // namespace fuselens
