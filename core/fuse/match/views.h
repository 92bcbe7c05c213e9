// Describes what a chain of Reshape, Transpose, Expand and similar nodes does, so that chains compare by their effect.
//
// Exporters split attention heads with many different chains, over sizes that may be symbolic. Each such chain only
// reads its source in some order, and that order is a nest of loops: a list of runs, each with a length and a stride.
// A Reshape leaves the runs as they are, a Transpose cuts them at its axes and permutes the pieces, and an Expand adds
// a run of stride 0. Neighbouring runs that form one loop are merged, so equal orders have equal runs.
//
// Example: a 2×3 tensor is the single run (length 6, stride 1). Its transpose is (3, 1), (2, 3). Transposing back gives
// (2, 3), (3, 1), which merges into (6, 1) again and proves that the two nodes together do nothing.
#pragma once

#include "core/model/graph/model.h"

namespace fuselens {

/// The order in which a tensor reads the elements of its source, as runs with the outermost loop first.
class ElementOrder {
public:
    /// The row-major order of a tensor of this shape.
    explicit ElementOrder(const Shape& shape);

    /// The order after a Transpose of a tensor of this shape. Nothing if the runs cannot be cut at its axes.
    std::optional<ElementOrder> transposed(const Shape& shape, const Integers& permutation) const;
    std::optional<ElementOrder> expanded(Shape from, const Shape& to) const;

    /// Whether the source is read in its own order, once or, if the outermost run has stride 0, several times.
    bool isStraight() const;
    /// The `perm` that gives this order to a tensor of the shape `from`. Axes of 1 go where `to` has them, if possible.
    std::optional<Integers> permutation(const Shape& from, const Shape& to) const;
    /// How often each element is repeated: the length of a run of stride 0, or 1.
    std::int64_t repeats() const;

    bool operator==(const ElementOrder&) const = default;

private:
    struct Run {
        Dim length;
        Dim stride;

        bool operator==(const Run&) const = default;
    };
    using Runs = std::vector<Run>;

    explicit ElementOrder(const std::vector<Runs>& axes);
    std::optional<std::vector<Runs>> byAxis(const Shape& shape) const;

    Runs runs_;
};

/// A value as a rearrangement of an earlier one, times a number.
struct View {
    ValueId source;
    ElementOrder order;
    double factor = 1;
    /// The nodes between the two.
    std::vector<NodeId> nodes;
};

/// Walks upstream: returns `value`, then the input of its producer that `step` picks, and so on, up to `length` values.
/// The chain ends where there is no producer or `step` picks no input.
template <typename Step>
std::vector<ValueId> chainBehind(const Model& model, ValueId value, std::size_t length, const Step& step) {
    std::vector<ValueId> chain;
    for (ValueId next = value; next && chain.size() < length;) {
        chain.push_back(next);
        const Node* node = model.producerOf(next);
        next = node ? step(*node) : ValueId();
    }
    return chain;
}

/// `value` as a view of itself, of its producer's input, and so on upstream. Empty if its shape is not known.
std::vector<View> viewsBehind(const Model& model, ValueId value, bool throughFactors = false);

/// A Reshape to `split`, a Transpose, and a Reshape to `shape`.
struct Arrangement {
    Shape split;
    Integers permutation;
    Shape shape;
};

/// Among the `views` of a value, the earliest whose source already is that value arranged as `wanted`, so that no
/// Transpose is needed. A source of the right shape is preferred to one that needs a Reshape. Null if there is none.
const View* sourceArranged(const Model& model, const std::vector<View>& views, const Arrangement& wanted);

/// The constant target for a Reshape between two shapes, of sizes, 0 to copy one, and at most one -1, if there is one.
std::optional<Integers> constantTarget(const Shape& from, const Shape& to);

/// The axes for an Unsqueeze from `shorter` to `longer`. Nothing if the shapes differ by more than axes of 1.
std::optional<Integers> addedAxes(const Shape& shorter, const Shape& longer);
/// Whether one Reshape, Squeeze or Unsqueeze with constant arguments leads from one shape to the other.
bool isOneStep(const Shape& from, const Shape& to);

/// What a Transpose makes of a shape, or of an earlier permutation.
template <typename T>
std::vector<T> permuted(const std::vector<T>& items, const Integers& permutation) {
    std::vector<T> result;
    for (const std::int64_t axis : permutation)
        result.push_back(items.at(axis));
    return result;
}

Integers inverseOf(const Integers& permutation);

/// The `perm` of a Transpose whose input has this rank. Nothing if it is no permutation.
std::optional<Integers> permutationOf(const Node& transpose, std::size_t rank);

} // namespace fuselens
