#include "core/match/pattern.h"

#include "core/graph/node.h"

namespace fuselens {

Pattern::Pattern(double literal) : Pattern(Data{.kind = Kind::Literal, .number = literal}) {}

Pattern operator+(const Pattern& a, const Pattern& b) {
    return patterns::op("Add", {a, b});
}

Pattern operator-(const Pattern& a, const Pattern& b) {
    return patterns::op("Sub", {a, b});
}

Pattern operator*(const Pattern& a, const Pattern& b) {
    return patterns::op("Mul", {a, b});
}

Pattern operator/(const Pattern& a, const Pattern& b) {
    return patterns::op("Div", {a, b});
}

namespace patterns {

using Kind = Pattern::Kind;
using Data = Pattern::Data;

Pattern value(std::string name) {
    return Pattern(Data{Kind::Value, std::move(name)});
}

Pattern computed(std::string name) {
    return Pattern(Data{Kind::Computed, std::move(name)});
}

Pattern constant(std::string name) {
    return Pattern(Data{Kind::Constant, std::move(name)});
}

Pattern scalar(std::string name) {
    return Pattern(Data{Kind::Scalar, std::move(name)});
}

Pattern about(double irrational) {
    return Pattern(Data{.kind = Kind::Literal, .number = irrational, .isIrrational = true});
}

Pattern op(std::string name, std::vector<Pattern> inputs) {
    return Pattern(Data{.kind = Kind::Operator, .name = std::move(name), .parts = std::move(inputs)});
}

Pattern msOp(std::string name, std::vector<Pattern> inputs) {
    return Pattern(Data{Kind::Operator, std::move(name), std::string(microsoftDomain), std::move(inputs)});
}

Pattern oneOf(std::vector<Pattern> alternatives) {
    return Pattern(Data{.kind = Kind::OneOf, .parts = std::move(alternatives)});
}

Pattern optional(const Pattern& input) {
    return oneOf({input, Pattern(Data{Kind::Absent})});
}

Pattern product(const std::vector<Pattern>& factors) {
    if (factors.size() == 1)
        return factors.front();
    // Each way to split the factors in two. The last one stays on the right, since Mul commutes.
    std::vector<Pattern> groupings;
    for (std::size_t onLeft = 1; onLeft < std::size_t{1} << (factors.size() - 1); ++onLeft) {
        std::vector<Pattern> left;
        std::vector<Pattern> right;
        for (std::size_t i = 0; i < factors.size(); ++i)
            (onLeft >> i & 1 ? left : right).push_back(factors[i]);
        groupings.push_back(product(left) * product(right));
    }
    return oneOf(std::move(groupings));
}

Pattern sqrt(const Pattern& x) {
    return op("Sqrt", {x});
}

Pattern square(const Pattern& x) {
    return oneOf({op("Pow", {x, 2.0}), x * x});
}

Pattern inverseRoot(const Pattern& x) {
    const Pattern root = sqrt(x);
    return oneOf({op("Reciprocal", {root}), 1.0 / root, op("Pow", {x, -0.5})});
}

Pattern mean(const Pattern& x) {
    return op("ReduceMean", {x, optional(value("axes"))});
}

} // namespace patterns
} // namespace fuselens
