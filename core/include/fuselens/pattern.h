// The pattern language: a formula over values, written with operators and these functions.
#pragma once

#include <memory>
#include <string>
#include <vector>

namespace fuselens {

struct PatternData;

/// A handle that stands for a value in a pattern. One handle used twice means one value; two may mean the same one.
class Pattern {
public:
    /// Matches a constant of exactly this number, with one element, that does not raise the rank of the result.
    Pattern(double literal);

    // For the library itself.
    explicit Pattern(PatternData data);
    const PatternData* operator->() const { return data_.get(); }

private:
    std::shared_ptr<const PatternData> data_;
};

Pattern operator+(const Pattern& a, const Pattern& b);
Pattern operator-(const Pattern& a, const Pattern& b);
Pattern operator*(const Pattern& a, const Pattern& b);
Pattern operator/(const Pattern& a, const Pattern& b);

namespace patterns {

/// Any value. Explanations of near misses call it by `name`.
Pattern value(std::string name);
/// Any constant.
Pattern constant(std::string name);
/// Any constant with one element that does not raise the rank of the result.
Pattern scalar(std::string name);
/// A literal that exporters round: it matches within a relative 1e-4, or its type's rounding if that is coarser.
Pattern about(double irrational);

/// The first output of a standard operator with exactly these inputs. A commutative operator matches them in either
/// order. Identity nodes, and Casts that change nothing, are skipped on the way to an input.
Pattern op(std::string name, std::vector<Pattern> inputs);
/// Like `op`, for an operator in the domain com.microsoft.
Pattern msOp(std::string name, std::vector<Pattern> inputs);
/// The first alternative with which the whole pattern and its conditions hold.
Pattern oneOf(std::vector<Pattern> alternatives);
/// An input that may be omitted.
Pattern optional(const Pattern& input);
/// Mul nodes over the factors, in any order and grouping.
Pattern product(const std::vector<Pattern>& factors);
/// Add nodes over the terms, in any order and grouping.
Pattern sum(const std::vector<Pattern>& terms);

} // namespace patterns
} // namespace fuselens
