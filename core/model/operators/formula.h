// A builder for a Definition, which expresses what a node computes in standard operators. For example,
// `f.giving({f("Mul", {f.in(0), 0.5})})` halves the first input. Each step is spelled for the node's opset, or for the
// first later one that has the operator. The ValueIds are places in the Definition, not values of a model.
#pragma once

#include "core/model/graph/model.h"

#include <deque>

namespace fuselens {

class Formula {
public:
    /// An input of an operator: a place, or a number that takes the type of the first place beside it.
    using Term = std::variant<ValueId, double>;

    Formula(std::shared_ptr<const Operators> operators, Node subject, const std::vector<const Facts*>& inputs);
    Formula(const Model& model, const Node& subject) : Formula(model.operators(), subject, model.inputFacts(subject)) {}

    const Node node;

    /// The place of one of the node's inputs. None if the input is omitted.
    ValueId in(std::size_t index) const {
        return index < isGiven_.size() && isGiven_[index] ? ValueId{static_cast<std::uint32_t>(index)} : ValueId();
    }
    /// Like `in`, but throws Error if the input is omitted.
    ValueId required(std::size_t index) const;
    const Facts& facts(ValueId place) const { return facts_.at(place.index); }
    // These two throw Error if the answer is not known statically.
    std::int64_t rank(ValueId place) const;
    std::int64_t size(ValueId place, std::int64_t axis) const;

    /// Adds a step with one output. `lists`, such as axes, become attributes or inputs, as the opset requires.
    ValueId operator()(const std::string& op, const std::vector<Term>& inputs, std::vector<Attribute> attributes = {},
                       const std::vector<Attribute>& lists = {});
    /// The node as a step, for a formula that changes only a part of it.
    Node copyOfNode() const;
    /// Adds a step unchanged, with this number of outputs.
    std::vector<ValueId> add(Node step, std::size_t results);
    ValueId constant(const TensorPtr& tensor);
    ValueId ints(const Integers& integers) { return constant(Tensor::of(integers)); }

    // These make no node where none is needed.
    ValueId cast(ValueId x, ElementType type);
    /// `y` may be none.
    ValueId plus(ValueId x, ValueId y) { return y ? (*this)("Add", {x, y}) : x; }
    /// The size of an axis at run time, as a vector of one element.
    ValueId length(ValueId x, std::int64_t axis);

    ValueId reshape(ValueId x, const Integers& shape) { return (*this)("Reshape", {x, ints(shape)}); }
    ValueId transpose(ValueId x, const Integers& order) { return (*this)("Transpose", {x}, {{"perm", order}}); }
    ValueId unsqueeze(ValueId x, const Integers& axes) { return (*this)("Unsqueeze", {x}, {}, {{"axes", axes}}); }
    ValueId concat(const std::vector<Term>& parts, std::int64_t axis) {
        return (*this)("Concat", parts, {{"axis", axis}});
    }
    ValueId slice(ValueId x, std::int64_t axis, std::int64_t start, std::int64_t end);
    /// Concatenates vectors of integers. The result is a constant if all of them are known.
    ValueId vectorOf(const std::vector<Term>& parts);
    /// The range 0, 1, …, length - 1, where `length` is a vector of one element.
    ValueId countTo(ValueId length);

    /// Finishes the Definition. `outputs` has a place, or none, for each output of the node in turn.
    Definition giving(std::vector<ValueId> outputs);

private:
    Definition definition_;
    std::deque<Facts> facts_;
    std::vector<bool> isGiven_;
};

} // namespace fuselens
