// What a picture or a list calls things, where there is little room.
#pragma once

#include "core/model/graph/model.h"

namespace fuselens {

/// An attribute's value as people say it: "int32" and "yes" rather than 6 and 1.
std::string spokenValueOf(const Attribute& attribute);

/// The end of a name that is a path: "q_proj/MatMul" for "/model/layers.0/self_attn/q_proj/MatMul_output_0".
std::string shortName(std::string_view name);

/// Shortens the usual long names of sizes in a text: "batch×seq" for "batch_size×sequence_length".
class SizeNames {
public:
    /// It leaves all as they are if two of the model's would become one.
    explicit SizeNames(const Model& model);

    std::string abbreviate(std::string text) const;

private:
    bool shortens_ = true;
};

/// Where a node is, with what it takes to tell it from the `others`: "layer.3 · attention".
std::string placeOf(const Model& model, NodeId node, const std::vector<NodeId>& others);

} // namespace fuselens
