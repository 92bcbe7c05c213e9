// A Layer is one tensor of weights with the nodes that read it. It takes a form as a whole, since the file would
// otherwise hold the weights twice.
#pragma once

#include "core/model/graph/model.h"

namespace fuselens {

struct Layer {
    /// What a node does with the weights. Only the first three have kernels that take integers.
    enum class Role { Product, Table, Convolution, Other };
    struct Reader {
        NodeId node;
        Role role = Role::Other;
    };

    ValueId weights;
    TensorPtr stored;
    /// In topological order. They may read the weights through an Identity, a Cast, a Reshape or a Transpose.
    std::vector<Reader> readers;
    /// The stored elements lie as outer × width × inner. They are seen as a matrix with a row of `width` weights for
    /// each result that the layer computes: a column of a MatMul, a filter of a Conv, or an entry of a table.
    std::int64_t outer = 1;
    std::int64_t width = 1;
    std::int64_t inner = 1;

    std::int64_t rows() const { return outer * inner; }
    std::vector<NodeId> nodes() const;
    std::vector<NodeId> nodes(Role role) const;
    bool has(Role role) const { return !nodes(role).empty(); }
    bool hasOnly(std::initializer_list<Role> roles) const;
    /// The product or convolution of the main graph whose input can be observed, if the layer has just one.
    std::optional<Reader> observedReader(const Model& model) const;
};

/// A node whose weights keep their form.
struct KeptNode {
    NodeId node;
    std::string reason;
};

/// A matrix with fewer weights would save less than the nodes cost that restore it.
inline constexpr std::int64_t fewestWeights = 256;

/// The indices of the inputs at which the node's operator takes weights.
std::vector<std::uint32_t> weightInputsOf(const Node& node);

/// The input and the result of a product or convolution. The result is taken after a following Relu or Clip, which an
/// integer kernel includes.
std::array<ValueId, 2> calibratedValuesOf(const Model& model, const Node& node);

/// The layers of the main graph and of its bodies, in topological order. Matrices that are no layer go to `kept`.
std::vector<Layer> layersOf(const Model& model, std::vector<KeptNode>& kept);

/// The nodes of the main graph in topological order, each followed by those of its bodies.
std::vector<NodeId> nodesWithBodies(const Model& model);

/// The calls of the local functions that hold or are given weights. A layer is found only once they are inlined.
std::vector<NodeId> callsWithWeights(const Model& model);

} // namespace fuselens
