// What a chain of Reshape, Transpose and their like does, however it is spelled.

#pragma once

#include "core/model/graph/model.h"

namespace fuselens {

/// The order in which one tensor's elements are found in another: nested runs, each of a length and a stride, with the
/// slowest first. A Reshape leaves it as it is, and equal orders have equal runs.
class ElementOrder {
public:
    /// Straight through a tensor of this shape.
    explicit ElementOrder(const Shape& shape);

    /// After a Transpose of a tensor that has this shape. Nothing if the runs cannot be cut at its axes.
    std::optional<ElementOrder> transposed(const Shape& shape, const Integers& permutation) const;
    std::optional<ElementOrder> expanded(Shape from, const Shape& to) const;

    /// Whether it goes straight through, once or, if the slowest run stands still, several times.
    bool isStraight() const;
    /// The Transpose that gives this order to a tensor of the shape `from`. Axes of 1 go where `to` has them, if they
    /// can.
    std::optional<Integers> permutation(const Shape& from, const Shape& to) const;
    /// The length of a run that stands still, or 1.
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

/// `value`, then the input that `step` picks of its producer, and so on: at most `length` values. It ends where there
/// is no producer or `step` picks none.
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

/// `value` as a view of itself and of ever earlier values. Empty if its shape is not known.
std::vector<View> viewsBehind(const Model& model, ValueId value, bool throughFactors = false);

/// A Reshape to `split`, a Transpose, and a Reshape to `shape`.
struct Arrangement {
    Shape split;
    Integers permutation;
    Shape shape;
};

/// Among `views` of a value, the earliest source that is the value so arranged already, or else but for a Reshape.
const View* sourceArranged(const Model& model, const std::vector<View>& views, const Arrangement& wanted);

/// The constant for a Reshape from one shape to another: sizes, 0 to copy one, and at most one -1.
std::optional<Integers> constantTarget(const Shape& from, const Shape& to);

/// The axes of 1 that make `longer` of `shorter`. Nothing if there is more to it.
std::optional<Integers> addedAxes(const Shape& shorter, const Shape& longer);
/// Whether one node, whose other inputs are constant, can give a tensor of one shape the other.
bool isOneStep(const Shape& from, const Shape& to);

/// What a Transpose makes of a shape, or of an earlier permutation.
template <typename T>
std::vector<T> permuted(const std::vector<T>& items, const Integers& permutation) {
    std::vector<T> result;
    for (const std::int64_t axis : permutation)
        result.push_back(items.at(axis));
    return result;
}

/// The one that undoes it.
Integers inverseOf(const Integers& permutation);

/// The `perm` of a Transpose whose input has this rank. Nothing if it is no permutation.
std::optional<Integers> permutationOf(const Node& transpose, std::size_t rank);

} // namespace fuselens
