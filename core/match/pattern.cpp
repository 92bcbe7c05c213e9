#include "core/match/pattern.h"

#include "core/graph/node.h"

#include <algorithm>
#include <ranges>
#include <set>

namespace fuselens {

using Kind = PatternData::Kind;
using Data = PatternData;

Pattern::Pattern(Data data) {
    if (data.kind == Kind::Operator && !data.name.empty())
        data.endings = {data.name};
    if ((data.kind == Kind::OneOf || data.kind == Kind::Guard) &&
        std::ranges::none_of(data.parts, [](const Pattern& part) { return part->endings.empty(); }))
        data.endings = data.parts | std::views::transform([](const Pattern& part) { return part->endings; }) |
                       std::views::join | std::ranges::to<std::set>() | std::ranges::to<std::vector>();
    data_ = std::make_shared<const Data>(std::move(data));
}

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

namespace {

Pattern anyGrouping(const std::string& name, const std::vector<Pattern>& operands) {
    if (operands.size() == 1)
        return operands.front();
    // Each way to split the operands in two. The last one stays on the right, since the operator commutes.
    std::vector<Pattern> groupings;
    for (std::size_t onLeft = 1; onLeft < std::size_t{1} << (operands.size() - 1); ++onLeft) {
        std::vector<Pattern> left;
        std::vector<Pattern> right;
        for (std::size_t i = 0; i < operands.size(); ++i)
            (onLeft >> i & 1 ? left : right).push_back(operands[i]);
        groupings.push_back(op(name, {anyGrouping(name, left), anyGrouping(name, right)}));
    }
    return oneOf(std::move(groupings));
}

} // namespace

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

Pattern openOp(std::string name, std::vector<Pattern> inputs) {
    return Pattern(Data{.kind = Kind::Operator, .name = std::move(name), .parts = std::move(inputs), .isOpen = true});
}

Pattern anyOp() {
    return openOp("", {});
}

Pattern suchThat(const Pattern& pattern, PatternData::Test test) {
    return Pattern(Data{.kind = Kind::Guard, .parts = {pattern}, .test = std::move(test)});
}

Pattern repeated(const Pattern& x, int limit, const std::function<std::vector<Pattern>(const Pattern&)>& steps) {
    if (limit == 0)
        return x;
    std::vector alternatives{x};
    alternatives.append_range(steps(repeated(x, limit - 1, steps)));
    return oneOf(std::move(alternatives));
}

Pattern oneOf(std::vector<Pattern> alternatives) {
    return Pattern(Data{.kind = Kind::OneOf, .parts = std::move(alternatives)});
}

Pattern optional(const Pattern& input) {
    return oneOf({input, Pattern(Data{Kind::Absent})});
}

Pattern product(const std::vector<Pattern>& factors) {
    return anyGrouping("Mul", factors);
}

Pattern sum(const std::vector<Pattern>& terms) {
    return anyGrouping("Add", terms);
}

Pattern rearranged(const Pattern& x, int limit) {
    const auto views = [](const Pattern& before) -> std::vector<Pattern> {
        return {openOp("Reshape", {before}), op("Transpose", {before}), openOp("Unsqueeze", {before}),
                openOp("Squeeze", {before}), op("Flatten", {before})};
    };
    return oneOf(views(repeated(x, limit - 1, views)));
}

Pattern geluOf(const Pattern& x) {
    return oneOf({op("Gelu", {x}), msOp("Gelu", {x}), msOp("FastGelu", {x})});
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
