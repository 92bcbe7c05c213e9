// What a group of nodes computes, apart from its names: enough to tell a repeat of a block from another kind of block.
#pragma once

#include "core/model/graph/model.h"

namespace fuselens {

class Structure {
public:
    Structure(const Model& model, const std::vector<NodeId>& nodes);

    /// Whether both have layers with weights of the same shapes, and three quarters of their arithmetic in common.
    /// Equal blocks are seldom exported as equal nodes, since the first also computes what all share, such as a mask.
    bool isLike(const Structure& other) const;

private:
    /// Both are sorted. `layers_` holds the results of `layerHashOf`.
    std::vector<std::uint64_t> layers_;
    std::vector<std::string_view> operators_;
};

/// For a *layer*, which is a node that computes with a matrix or kernel of weights, a hash of its operator and the
/// shapes of those weights. For any other node, 0.
std::uint64_t layerHashOf(const Model& model, NodeId id);

/// The operators that do the nodes' main work, those of layers first, in at most `room` letters: "2 Conv, 3 MaxPool".
std::string mainOperatorsOf(const Model& model, const std::vector<NodeId>& nodes, std::size_t room);

} // namespace fuselens
