// A shape rule works out what is known of a node's results from what is known of its inputs.
#pragma once

#include "core/base/built_in.h"
#include "core/model/graph/model.h"

namespace fuselens::shapes {

/// One node as a rule sees it. A rule may throw std::out_of_range on a malformed node; it then yields nothing.
struct Call {
    const Node& node;
    std::vector<const Facts*> inputs;
    std::vector<Facts> outputs;

    bool has(std::size_t input) const { return input < inputs.size() && inputs[input]; }
    /// Nothing is known of an omitted input.
    const Facts& in(std::size_t input) const;
    Facts& out() { return outputs.at(0); }
    /// A list that older opsets give as an attribute and newer ones as an input. Empty if absent, and nothing if it
    /// is not known.
    std::optional<std::vector<Dim>> list(std::string_view attribute, std::size_t input) const;
    std::optional<Integers> axes() const;
};

/// For Q of rank 3 or 4, and V of either.
void attention(Call& call);

/// libonnx's own inference, for standard operators without a rule.
void inferWithLibonnx(Call& call);

/// Counts a negative axis from the end.
std::size_t axisIndex(std::int64_t axis, std::size_t rank);
Shape broadcastShapes(const Shape& a, const Shape& b);
/// Gives the first output the type and shape of the first input.
void likeInput(Call& call);

} // namespace fuselens::shapes

namespace fuselens {

/// The facts of the outputs of a node without bodies. An omitted input is null.
std::vector<Facts> inferNode(const Operator& op, const Node& node, std::vector<const Facts*> inputs,
                             std::size_t outputCount);

/// What is known of each place in the definition of `call`.
std::vector<Facts> inferWithin(const Node& call, const std::vector<const Facts*>& inputs);

/// The elements that are taken along one axis.
struct Stride {
    std::int64_t first = 0;
    std::int64_t count = 0;
    std::int64_t step = 1;

    bool operator==(const Stride&) const = default;
};

/// What a Slice asks of one axis.
struct Cut {
    std::int64_t start = 0;
    std::int64_t end = 0;
    std::int64_t step = 1;

    Stride of(std::int64_t size) const;
};

/// By axis, without those that are taken whole.
using Cuts = std::map<std::size_t, Cut>;

/// Nothing unless its bounds are numbers, and the rank is known.
std::optional<Cuts> cutsOfSlice(const Node& node, std::vector<const Facts*> inputs);
/// What it takes. Nothing unless the sizes of the axes that it cuts are numbers too.
std::optional<std::map<std::size_t, Stride>> stridesOfSlice(const Node& node, const std::vector<const Facts*>& inputs);

/// The pads of a Conv or a pooling, at least `count` of them. Nothing if it chooses them by the size of its input.
std::optional<Integers> ownPadding(const Node& node, std::size_t count);

/// The axes of a Reduce, Squeeze or Unsqueeze, from the attribute or from `axesInput`, which is null if omitted.
/// Empty if there are none, and nothing if they are known only at run time.
std::optional<Integers> axesOf(const Node& node, const Facts* axesInput);

/// Which input of the node has the list. Nothing if it is an attribute at the node's opset.
std::optional<std::size_t> inputOfList(const Node& node, std::string_view name);
/// The list, from either place. Empty if the node has none, and nothing if it is known only at run time.
std::optional<Integers> listOf(const Model& model, const Node& node, std::string_view name);

} // namespace fuselens
