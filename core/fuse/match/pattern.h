// The parts of the pattern language that are not public. docs/built-in-fusions.md shows it at work.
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
        /// What a node without the attribute counts as having. Without this, such a node does not fit.
        std::optional<Attribute::Value> fallback;
        /// The only value that fits, if there is one.
        std::optional<Attribute::Value> wanted;
        /// Whether the fallback is the default of the node's operator at its opset.
        bool takesDefault = false;
    };

    std::shared_ptr<const Data> data;

    /// The node's attribute, or the fallback.
    std::optional<Attribute> of(const Node& node) const;
};

/// By distance from a value, a set of operators as their `bitOfOperator`.
using OperatorDigest = std::array<std::uint64_t, 4>;

struct PatternData {
    enum class Kind { Value, Computed, Constant, Scalar, Literal, Absent, Operator, Output, View, OneOf, Guard };
    using Test = std::function<bool(const Site&, ValueId)>;

    Kind kind = Kind::Value;
    /// What explanations call it, or an operator's name.
    std::string name;
    std::string domain;
    /// An operator's inputs, or the alternatives.
    std::vector<Pattern> parts;
    double number = 0;
    bool isIrrational = false;
    /// Whether the number counts as rounded to the type of the constant, as 0.1 is.
    bool isRounded = false;
    /// Whether an operator may have more inputs than `parts`, and the value may be any of its outputs.
    bool isOpen = false;
    Test test;
    /// For an operator without a name, those of which it needs one.
    Traits traits = 0;
    std::vector<AttributePattern> attributes;
    /// Which output of its one part an Output is.
    std::size_t output = 0;
    /// What a View is a view of.
    std::optional<Pattern> source;
    /// Whether the views of a value go on through a Mul or Div by a number.
    bool viewsThroughFactors = false;

    // These follow from the others.
    /// The operators that a value must come from to fit, by name or by trait. With neither, any value may do.
    std::vector<std::string> endings;
    Traits endingTraits = 0;
    /// By distance, the operators that must occur no further than that upstream of a value.
    OperatorDigest needs{};

    bool mayFit(const OperatorDigest& found) const {
        return std::ranges::equal(needs, found,
                                  [](std::uint64_t wanted, std::uint64_t there) { return (wanted & ~there) == 0; });
    }
    bool mayEndInAny() const { return endings.empty() && endingTraits == 0; }
    /// `node` is null for a value that has no producer.
    bool mayEndIn(const Node* node, const Operators& operators) const;
};

/// Several operators share each bit.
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
/// An operator whose node also fits these. It is a new handle.
Pattern with(const Pattern& node, std::vector<AttributePattern> attributes);

/// `x` after one to `limit` nodes that only rearrange it, however they are spelled. `Site::view` says what they do.
Pattern viewOf(const Pattern& x, int limit);
/// Any value. Its `Site::views` also go through factors.
Pattern scaledValue(std::string name);

/// `pattern`, where `test` holds for its value. Unlike a condition, it explains nothing and can steer `oneOf`.
Pattern suchThat(const Pattern& pattern, PatternData::Test test);
/// `x` after up to `limit` steps, each one of those that `steps` makes of the value before.
Pattern repeated(const Pattern& x, int limit, const std::function<std::vector<Pattern>(const Pattern&)>& steps);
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
