// Shape inference for single nodes. A shape rule computes the facts of a node's outputs from those of its inputs. This
// file also has the readers of axes, pads and slice bounds, which hide the differences between opsets.
#pragma once

#include "core/base/built_in.h"
#include "core/model/graph/model.h"

namespace fuselens::shapes {

/// One node as a rule sees it. If a rule throws std::out_of_range, as on a malformed node, the outputs stay unknown.
struct Call {
    const Node& node;
    std::vector<const Facts*> inputs;
    std::vector<Facts> outputs;

    bool has(std::size_t input) const { return input < inputs.size() && inputs[input]; }
    /// Returns empty facts for an omitted input.
    const Facts& in(std::size_t input) const;
    Facts& out() { return outputs.at(0); }
    /// A list that older opsets give as an attribute and newer ones as an input. Empty if absent, and nothing if it
    /// is not known.
    std::optional<std::vector<Dim>> list(std::string_view attribute, std::size_t input) const;
    std::optional<Integers> axes() const;
};

/// The shape rule of attention operators. Queries and values may each have rank 3 or 4.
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

/// The facts of each value in the Definition that `call` carries, indexed by place.
std::vector<Facts> inferWithin(const Node& call, const std::vector<const Facts*>& inputs);

/// The indexes that a Slice takes along one axis of known size.
struct Stride {
    std::int64_t first = 0;
    std::int64_t count = 0;
    std::int64_t step = 1;

    bool operator==(const Stride&) const = default;
};

/// The bounds of a Slice on one axis, before they are clamped to its size.
struct Cut {
    std::int64_t start = 0;
    std::int64_t end = 0;
    std::int64_t step = 1;

    Stride of(std::int64_t size) const;
};

/// The bounds by axis, without the axes that are taken whole.
using Cuts = std::map<std::size_t, Cut>;

/// Nothing unless the bounds are constant and the rank is known.
std::optional<Cuts> cutsOfSlice(const Node& node, std::vector<const Facts*> inputs);
/// Like `cutsOfSlice`, but resolved to indexes. Nothing unless the sliced axes have static sizes too.
std::optional<std::map<std::size_t, Stride>> stridesOfSlice(const Node& node, const std::vector<const Facts*>& inputs);

/// The pads of a Conv or a pooling node, filled with zeros up to `count`. Nothing if `auto_pad` is SAME_*.
std::optional<Integers> explicitPadding(const Node& node, std::size_t count);

/// The axes of a Reduce, Squeeze or Unsqueeze, from the attribute or from `axesInput`, which is null if omitted.
/// Empty if there are none, and nothing if they are known only at run time.
std::optional<Integers> axesOf(const Node& node, const Facts* axesInput);

/// The index of the input that holds a list such as "axes" or "pads". Nothing if it is an attribute at the node's
/// opset. This avoids libonnx's schemas, since loading them takes as long as opening a small model.
std::optional<std::size_t> inputOfList(const Node& node, std::string_view name);
/// Such a list, from the attribute or the input. Empty if it is absent, and nothing if it is known only at run time.
std::optional<Integers> listOf(const Model& model, const Node& node, std::string_view name);

} // namespace fuselens
