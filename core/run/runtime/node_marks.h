// Marks are the names that nodes and their results get in a model whose optimised form is to be read back. A runtime
// renames much, but it builds most new names around old ones, as in "fuselens<12.0>_nchwc". So a mark is looked for
// anywhere in a name.
#pragma once

#include "core/model/graph/model.h"

namespace onnx {
class GraphProto;
} // namespace onnx

namespace fuselens {

struct NodeMark {
    NodeId node;
    /// Set if the mark is that of a result of the node.
    std::optional<std::uint32_t> output;

    /// The last mark in `name`. Its `node` is none unless there is one, and `model` has that node.
    static NodeMark in(std::string_view name, const Model& model);
    std::string text() const;
};

/// Renames the results of all nodes that have a mark as their name, in `graph` and in its bodies.
void markResults(onnx::GraphProto& graph, const Model& model);

/// A runtime's message, with the names that the user knows in place of marks.
std::string withoutMarks(std::string message, const Model& model);

} // namespace fuselens
