// The parts of the pattern language that are not public. docs/adding-a-fusion.md shows it at work.
#pragma once

#include "core/graph/ids.h"
#include "fuselens/pattern.h"

namespace fuselens {

struct Site;

struct PatternData {
    enum class Kind { Value, Computed, Constant, Scalar, Literal, Absent, Operator, OneOf, Guard };
    using Test = std::function<bool(const Site&, ValueId)>;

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
    /// The operators that a value must come from to fit. Empty if any may do.
    std::vector<std::string> endings;
};

inline const PatternData* identityOf(const Pattern& pattern) {
    return pattern.operator->();
}

namespace patterns {

/// Any value that is not stored in the model.
Pattern computed(std::string name);
/// Any output of a standard operator whose inputs start with these.
Pattern openOp(std::string name, std::vector<Pattern> inputs);
/// Any output of any node.
Pattern anyOp();
/// `pattern`, where `test` holds for its value. Unlike a condition, it explains nothing and can steer `oneOf`.
Pattern suchThat(const Pattern& pattern, PatternData::Test test);
/// `x` after up to `limit` steps, each one of those that `steps` makes of the value before.
Pattern repeated(const Pattern& x, int limit, const std::function<std::vector<Pattern>(const Pattern&)>& steps);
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
} // namespace fuselens
