// All that Fuselens knows of an operator, in one entry. core/model/operators has most entries.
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
/// It gives its first input another shape, with the elements in the same order.
inline constexpr Traits keepsOrder = 1U << 0;
/// It gives the elements of its first input, each once, in another order.
inline constexpr Traits permutes = 1U << 1;
/// It gives elements of its first input, and may leave some out or repeat them.
inline constexpr Traits copiesElements = 1U << 2;
/// Each element of the result follows from those of the inputs at the same place.
inline constexpr Traits elementwise = 1U << 3;
/// Patterns match its two inputs in either order.
inline constexpr Traits commutative = 1U << 4;
/// It may draw random numbers.
inline constexpr Traits random = 1U << 5;
/// It turns numbers into codes, or back.
inline constexpr Traits quantizes = 1U << 6;
/// Its result has the type of its first input.
inline constexpr Traits keepsType = 1U << 7;
/// Its result and all its inputs have one type.
inline constexpr Traits hasOneType = 1U << 8;
/// It is ONNX Runtime's own, although it is in the standard domain.
inline constexpr Traits notStandard = 1U << 9;
/// It keeps the rank, and treats all axes alike but for its `axis`.
inline constexpr Traits worksAlongAxis = 1U << 10;
/// It makes one element of all along its `axes`, which `keepdims` keeps.
inline constexpr Traits reduces = 1U << 11;
/// Reducing over some axes and then over others is the same as over all at once.
inline constexpr Traits reducesInSteps = 1U << 12;
/// It picks some elements of its input, or their places, so the size of its result depends on the data.
inline constexpr Traits selects = 1U << 13;
/// Checks run its definition instead.
inline constexpr Traits lacksCpuKernel = 1U << 14;
/// It joins, parts or fills tensors, or reads their shapes.
inline constexpr Traits computesNothing = 1U << 15;

inline constexpr Traits rearranges = keepsOrder | permutes;
inline constexpr Traits movesElements = rearranges | copiesElements;
} // namespace trait

/// What a node computes, in other operators. A node of a user's own operator carries one. That stays one node, which no
/// fusion looks into, and an export writes this as a local function.
struct Definition {
    /// The ids in it are places: first those of the inputs, and then those of each step's outputs in turn.
    std::vector<std::string> inputs;
    /// Producers first. A Constant has one attribute, which may refer to one of the node.
    std::vector<Node> steps;
    std::vector<ValueId> outputs;
    std::shared_ptr<const Operators> operators;
};

struct Operator {
    /// What raising the opset makes of an operator that the standard has dropped.
    struct Successor {
        std::string name;
        int opset = 0;
    };

    /// As in ONNX text: "Add", "com.microsoft.BiasGelu".
    std::string name;
    /// Works out what is known of the results. Without one, libonnx does.
    std::function<void(shapes::Call&)> shapeRule;
    Traits traits = 0;
    /// The lowest standard opset at which a fusion may write it.
    int opset = 0;
    /// The names of the inputs that this entry covers. Without any, it covers what ONNX specifies.
    std::vector<std::string> inputs;
    /// What a node computes, in standard operators. It throws Error for a form that it does not cover. Without one,
    /// the standard's own counts, if there is one.
    Definition (*definition)(Formula&) = nullptr;
    /// With `inputs`, the attributes that this entry covers. One that has a value here is covered with just that value.
    std::vector<Attribute> attributes;
    /// What else of a node the entry does not cover, as in "operands of rank 3", or "".
    std::string (*uncoveredForm)(const Node&, const std::vector<const Facts*>& inputs) = nullptr;
    /// If some release of ONNX Runtime gets a node wrong without an error: how many inputs, the last ones empty, to
    /// write it with, so that this release does not load it. Otherwise 0.
    std::size_t (*inputsToWrite)(const Node&, const std::vector<const Facts*>& inputs) = nullptr;
    Successor successor;
    /// For an operator that does more than one operation for each element of its result. It may throw if a shape is not
    /// known.
    Dim (*flops)(const shapes::Call&) = nullptr;

    /// Whether it has any of them.
    bool has(Traits some) const { return (traits & some) != 0; }
};

class Operators {
public:
    /// Those of every `BuiltIn<Operator>`.
    static const std::shared_ptr<const Operators>& builtIn();

    /// It takes the place of one of the same name.
    void add(Operator entry);

    /// An operator that nobody has described has an empty entry.
    const Operator& named(const std::string& name) const;
    const Operator& of(const Node& node) const { return node.domain.empty() ? named(node.op) : named(node.fullOp()); }
    const std::unordered_map<std::string, Operator>& byName() const { return entries_; }

private:
    std::unordered_map<std::string, Operator> entries_;
};

} // namespace fuselens
