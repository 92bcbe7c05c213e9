// The parts of the pattern language that are not public. docs/built-in-fusions.md has examples.
#pragma once

#include "core/model/graph/operator.h"
#include "fuselens/pattern.h"

#include <algorithm>
#include <array>

namespace fuselens {

struct Site;

/// A handle on an attribute of a matched node. One handle used twice means one value.
struct AttributePattern {
    struct Data {
        std::string name;
        /// The value that stands in for a missing attribute. Without one, a node that lacks the attribute does not fit.
        std::optional<Attribute::Value> fallback;
        /// The only value that fits, if there is one.
        std::optional<Attribute::Value> wanted;
        /// Whether the fallback is the default of the node's operator at its opset.
        bool takesDefault = false;
        /// Whether a node that has neither the attribute nor a fallback fits as well.
        bool isOptional = false;
    };

    std::shared_ptr<const Data> data;

    /// The node's attribute, or the fallback.
    std::optional<Attribute> of(const Node& node) const;
};

/// For each distance upstream of a value, a Bloom filter of the operators within that distance: see `bitOfOperator`.
using OperatorDigest = std::array<std::uint64_t, 4>;

/// One node of a pattern's tree. The kinds after Operator wrap their `parts`, and code relies on that order.
struct PatternData {
    enum class Kind { Value, Computed, Constant, Scalar, Literal, Absent, Operator, Output, View, OneOf, Guard };
    using Test = std::function<bool(const Site&, ValueId)>;

    Kind kind = Kind::Value;
    /// The name of a value in explanations, or the name of an operator.
    std::string name;
    std::string domain;
    /// An operator's inputs, or the alternatives.
    std::vector<Pattern> parts;
    double number = 0;
    bool isIrrational = false;
    /// Whether the number counts as rounded to the type of the constant, as 0.1 is.
    bool isRounded = false;
    /// Whether the node may have more inputs than `parts`, and the value may be any of its outputs.
    bool isOpen = false;
    Test test;
    /// For an operator without a name: the traits of which it needs at least one.
    Traits traits = 0;
    std::vector<AttributePattern> attributes;
    /// For an Output: which output of its only part it is.
    std::size_t output = 0;
    /// For a View: the value that it rearranges.
    std::optional<Pattern> source;
    /// Whether the views of a value go on through a Mul or Div by a number.
    bool viewsThroughFactors = false;

    // The rest is derived from the members above, to reject a value quickly.
    /// The operators, by name or by trait, that may produce a value that fits. With neither, any value may fit.
    std::vector<std::string> endings;
    Traits endingTraits = 0;
    /// The operators that must occur upstream of a value that fits.
    OperatorDigest needs{};

    bool mayFit(const OperatorDigest& found) const {
        return std::ranges::equal(needs, found,
                                  [](std::uint64_t wanted, std::uint64_t there) { return (wanted & ~there) == 0; });
    }
    bool mayEndInAny() const { return endings.empty() && endingTraits == 0; }
    /// `node` is null for a value that has no producer.
    bool mayEndIn(const Node* node, const Operators& operators) const;
};

/// The operator's bit in an OperatorDigest. Several operators share each bit.
inline std::uint64_t bitOfOperator(const std::string& op) {
    return 1ULL << (std::hash<std::string>()(op) % 64);
}

inline const PatternData* identityOf(const Pattern& pattern) {
    return pattern.operator->();
}

namespace patterns {

/// Any value that is not stored in the model.
Pattern computed(std::string name);
/// An input that is left out.
Pattern omitted();
/// Any output of a standard operator whose inputs start with these.
Pattern openOp(std::string name, std::vector<Pattern> inputs);
/// Any output of any node.
Pattern anyOp();
/// The first output of any operator that has one of the traits, and whose inputs start with these.
Pattern opWith(Traits traits, std::vector<Pattern> inputs);
/// Another output of the node whose first output is `node`.
Pattern outputOf(const Pattern& node, std::size_t index);

/// Any value of an attribute.
AttributePattern attribute(std::string name, std::optional<Attribute::Value> fallback = {});
AttributePattern attributeIs(std::string name, Attribute::Value wanted, std::optional<Attribute::Value> fallback = {});
/// A new handle like `node`, whose attributes must also fit.
Pattern with(const Pattern& node, std::vector<AttributePattern> attributes);

/// `x` after one to `limit` nodes that only rearrange it, such as Reshape and Transpose. See `Site::view`.
Pattern viewOf(const Pattern& x, int limit);
/// Any value. `Site::views` of it also looks through a Mul or Div by a number.
Pattern scaledValue(std::string name);

/// `pattern`, where `test` holds for its value. Unlike a condition, it explains nothing and can steer `oneOf`.
Pattern suchThat(const Pattern& pattern, PatternData::Test test);
/// `x` after zero to `limit` steps. `steps` gives the alternatives for one step after a value.
Pattern repeated(const Pattern& x, int limit, const std::function<std::vector<Pattern>(const Pattern&)>& steps);
/// An Add, or the Sum that `sum-before-norm` makes of one.
Pattern addOrSum(const Pattern& a, const Pattern& b);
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
} // namespace fuselens
