// The pattern language. docs/adding-a-fusion.md shows it at work.
#pragma once

#include "core/graph/ids.h"

#include <memory>
#include <string>
#include <vector>

namespace fuselens {

struct Site;

/// A handle on a description of a value. One handle used twice means one value; two handles may mean the same one.
class Pattern {
public:
    enum class Kind { Value, Computed, Constant, Scalar, Literal, Absent, Operator, OneOf, Guard };
    using Test = std::function<bool(const Site&, ValueId)>;

    struct Data {
        Kind kind = Kind::Value;
        /// What explanations call it, or an operator's name.
        std::string name;
        std::string domain;
        /// An operator's inputs, or the alternatives.
        std::vector<Pattern> parts;
        double number = 0;
        bool isIrrational = false;
        /// Whether an operator may have more inputs than `parts`, and the value may be any of its outputs.
        bool isOpen = false;
        Test test;
    };

    /// A constant of exactly this number, with one element, that does not raise the rank of the result.
    Pattern(double literal);
    explicit Pattern(Data data) : data_(std::make_shared<const Data>(std::move(data))) {}

    const Data* operator->() const { return data_.get(); }
    const Data* identity() const { return data_.get(); }

private:
    std::shared_ptr<const Data> data_;
};

namespace patterns {

/// Any value.
Pattern value(std::string name);
/// Any value that is not stored in the model.
Pattern computed(std::string name);
/// Any constant.
Pattern constant(std::string name);
/// Any constant with one element that does not raise the rank of the result.
Pattern scalar(std::string name);
/// A literal that exporters round: it matches within a relative 1e-4, or its type's rounding if that is coarser.
Pattern about(double irrational);

/// The first output of a standard operator with just these inputs. Those of Add and Mul match in either order.
/// Identity nodes, and Casts that change nothing, are passed over on the way to an input.
Pattern op(std::string name, std::vector<Pattern> inputs);
/// The same in the domain com.microsoft.
Pattern msOp(std::string name, std::vector<Pattern> inputs);
/// Any output of a standard operator whose inputs start with these.
Pattern openOp(std::string name, std::vector<Pattern> inputs);
/// Any output of any node.
Pattern anyOp();
/// `pattern`, where `test` holds for its value. Unlike a condition, it explains nothing and can steer `oneOf`.
Pattern suchThat(const Pattern& pattern, Pattern::Test test);
/// `x` after up to `limit` steps, each one of those that `steps` makes of the value before.
Pattern repeated(const Pattern& x, int limit, const std::function<std::vector<Pattern>(const Pattern&)>& steps);
/// The first alternative with which the whole pattern and its conditions hold.
Pattern oneOf(std::vector<Pattern> alternatives);
/// An input that may be omitted.
Pattern optional(const Pattern& input);
/// Mul nodes over the factors, in any order and grouping.
Pattern product(const std::vector<Pattern>& factors);

/// The same with Add nodes.
Pattern sum(const std::vector<Pattern>& terms);
/// `x` after one to `limit` nodes that only rearrange it.
Pattern rearranged(const Pattern& x, int limit);
/// Any of the Gelu operators.
Pattern geluOf(const Pattern& x);

Pattern sqrt(const Pattern& x);
/// Pow 2, or x·x.
Pattern square(const Pattern& x);
/// 1/√x, however it is spelled.
Pattern inverseRoot(const Pattern& x);
/// ReduceMean over any axes.
Pattern mean(const Pattern& x);

} // namespace patterns

Pattern operator+(const Pattern& a, const Pattern& b);
Pattern operator-(const Pattern& a, const Pattern& b);
Pattern operator*(const Pattern& a, const Pattern& b);
Pattern operator/(const Pattern& a, const Pattern& b);

} // namespace fuselens
