// What a group of nodes computes, apart from its names: enough to tell a repeat of a block from another kind of block.
#pragma once

#include "core/picture/layout/diagram.h"
#include "core/picture/outline/quantized_layers.h"

namespace fuselens {

class Structure {
public:
    /// The group consists of the sorted `boxes` of the `dataflow`, whose keys are the ids of nodes.
    Structure(const Model& model, const layout::Diagram& dataflow, const std::vector<int>& boxes);

    /// Whether both have the same layers, and three quarters of their arithmetic in common. Layers are the same if
    /// their weights have one size and both or neither read an input of the group, which tells cross- from
    /// self-attention. Equal blocks are seldom exported as equal nodes, since the first also computes what all share,
    /// such as a mask.
    bool isLike(const Structure& other) const;

private:
    /// Both are sorted. `layers_` holds hashes.
    std::vector<std::uint64_t> layers_;
    std::vector<std::string_view> operators_;
};

/// For a *layer*, which is a node that computes with a matrix or kernel of weights, a hash of the size of those
/// weights, which quantizing the layer does not change. For any other node, 0.
std::uint64_t layerHashOf(const Model& model, NodeId id);

/// The operators that do the nodes' main work, those of layers first, in at most `room` letters: "2 Conv, 3 MaxPool".
std::string mainOperatorsOf(const Model& model, const std::vector<NodeId>& nodes, std::size_t room);

/// The weights that the nodes and their bodies read. Scales and zero points count as bytes, but not as parameters.
Parameters parametersOf(const Model& model, std::vector<NodeId> nodes, const QuantizedLayers& layers);

} // namespace fuselens
