// The table of operators. An entry holds all that Fuselens knows of one operator: its traits, shape rule and
// definition. Most entries are in core/model/operators.
#pragma once

#include "core/model/graph/node.h"

#include <unordered_map>

namespace fuselens {

class Dim;
class Formula;
class Operators;
struct Facts;

namespace shapes {
struct Call;
} // namespace shapes

/// A set of the traits below.
using Traits = unsigned;

namespace trait {
/// Reshapes its first input, and keeps the order of the elements.
inline constexpr Traits keepsOrder = 1U << 0;
/// Outputs each element of its first input once, in another order, like Transpose.
inline constexpr Traits permutes = 1U << 1;
/// Outputs elements of its first input, and may omit or repeat some, like Gather.
inline constexpr Traits copiesElements = 1U << 2;
/// Computes each element from the inputs' elements at the same index.
inline constexpr Traits elementwise = 1U << 3;
/// Patterns match the two inputs in either order.
inline constexpr Traits commutative = 1U << 4;
/// May produce random numbers.
inline constexpr Traits random = 1U << 5;
/// Quantizes or dequantizes.
inline constexpr Traits quantizes = 1U << 6;
/// The result has the type of the first input.
inline constexpr Traits keepsType = 1U << 7;
/// The result and all inputs have the same type.
inline constexpr Traits hasOneType = 1U << 8;
/// Exists only in ONNX Runtime, although it is in the standard domain.
inline constexpr Traits notStandard = 1U << 9;
/// Keeps the rank, and treats all axes alike except its `axis`, like Softmax.
inline constexpr Traits worksAlongAxis = 1U << 10;
/// Reduces along its `axes`, and has a `keepdims` attribute.
inline constexpr Traits reduces = 1U << 11;
/// Reducing over some axes and then over others is the same as over all at once.
inline constexpr Traits reducesInSteps = 1U << 12;
/// Picks elements or their indexes by value, like NonZero, so the size of the result depends on the data.
inline constexpr Traits selects = 1U << 13;
/// Has no kernel for the CPU, so checks run its definition instead.
inline constexpr Traits lacksCpuKernel = 1U << 14;
/// Does no arithmetic: concatenates, splits, pads or fills tensors, or reads their shapes.
inline constexpr Traits computesNothing = 1U << 15;

inline constexpr Traits rearranges = keepsOrder | permutes;
inline constexpr Traits movesElements = rearranges | copiesElements;
} // namespace trait

/// What a node computes, as a small graph of other operators. A node of a user's own operator carries a Definition.
/// Such a node stays opaque to fusions, and an export writes its Definition as a local function.
struct Definition {
    /// The ValueIds here are local, and are called places: they number the inputs, then the outputs of each step.
    std::vector<std::string> inputs;
    /// In topological order. A Constant has one attribute, which may refer to an attribute of the defined node.
    std::vector<Node> steps;
    std::vector<ValueId> outputs;
    std::shared_ptr<const Operators> operators;
};

struct Operator {
    /// The operator that replaces a deprecated one from some opset on, as Resize replaces Upsample.
    struct Successor {
        std::string name;
        int opset = 0;
    };

    /// As in ONNX text: "Add", "com.microsoft.BiasGelu".
    std::string name;
    /// Infers the facts of the outputs. Without a rule, libonnx's inference is used.
    std::function<void(shapes::Call&)> shapeRule;
    Traits traits = 0;
    /// The lowest standard opset at which a fusion may emit the operator.
    int opset = 0;
    /// The names of the inputs that this entry covers (see coverage.h). If empty, it covers what ONNX specifies.
    std::vector<std::string> inputs;
    /// Expands a node into standard operators, or throws Error for an unsupported form. If this is null, the function
    /// body from the ONNX standard is used, where there is one.
    Definition (*definition)(Formula&) = nullptr;
    /// The covered attributes, if `inputs` is set. An attribute that has a value here is covered only with that value.
    std::vector<Attribute> attributes;
    /// Describes any other part of a node that the entry does not cover, as in "operands of rank 3", or returns "".
    std::string (*uncoveredForm)(const Node&, const std::vector<const Facts*>& inputs) = nullptr;
    /// Where old releases of ONNX Runtime silently compute a node wrongly, an export pads the node with empty inputs so
    /// that they refuse to load it. Returns the number of inputs to write, or 0 if no padding is needed.
    std::size_t (*inputsToWrite)(const Node&, const std::vector<const Facts*>& inputs) = nullptr;
    Successor successor;
    /// Counts operations, where there is more than one per output element. May throw if a shape is unknown.
    Dim (*flops)(const shapes::Call&) = nullptr;
    /// For a layer that computes each row of its results, along the last axis, from the same row of its first inputs:
    /// how many inputs those are. They may broadcast. It returns 0 for a node that mixes the rows.
    std::size_t (*rowInputs)(const shapes::Call&) = nullptr;

    /// Whether the operator has at least one of these traits.
    bool has(Traits some) const { return (traits & some) != 0; }
};

class Operators {
public:
    /// The entries of every `BuiltIn<Operator>`.
    static const std::shared_ptr<const Operators>& builtIn();

    /// Replaces any entry of the same name.
    void add(Operator entry);

    /// Returns an empty entry for an unknown operator.
    const Operator& named(const std::string& name) const;
    const Operator& of(const Node& node) const { return node.domain.empty() ? named(node.op) : named(node.fullOp()); }
    const std::unordered_map<std::string, Operator>& byName() const { return entries_; }

private:
    std::unordered_map<std::string, Operator> entries_;
};

} // namespace fuselens
