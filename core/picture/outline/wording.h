// Short, readable texts for attributes, names and places, for cards and lists that have little room.
#pragma once

#include "core/model/graph/model.h"

namespace fuselens {

/// An attribute's value as people say it: "int32" and "yes" rather than 6 and 1.
std::string readableValueOf(const Attribute& attribute);

/// The end of a name that is a path: "q_proj/MatMul" for "/model/layers.0/self_attn/q_proj/MatMul_output_0".
std::string shortName(std::string_view name);

/// Shortens the long names of sizes in a text: "batch×seq" for "batch_size×sequence_length", and "d0" for
/// "p2o.DynamicDimension.0".
class SizeNames {
public:
    /// Less or nothing is shortened if two of the model's size names would become equal.
    explicit SizeNames(const Model& model);

    std::string abbreviate(std::string text) const;

private:
    /// Each long text with its short form, in the order in which they are replaced.
    std::vector<std::pair<std::string, std::string>> replacements_;
};

/// Says where a node is, with enough of its module path to tell it from the `others`: "layer.3 · attention".
std::string placeOf(const Model& model, NodeId node, const std::vector<NodeId>& others);

} // namespace fuselens
