#include "core/fuse/match/pattern.h"

#include "core/base/sort_unique.h"
#include "core/model/proto/schema.h"

#include <algorithm>

namespace fuselens {

namespace {

using Kind = PatternData::Kind;
using Data = PatternData;

void deriveFromInputs(Data& node) {
    node.endingTraits = node.traits;
    if (!node.name.empty()) {
        node.endings = {node.name};
        node.needs.fill(bitOfOperator(node.name));
    }
    for (const Pattern& input : node.parts)
        for (std::size_t distance = 1; distance < node.needs.size(); ++distance)
            node.needs.at(distance) |= input->needs.at(distance - 1);
}

void deriveFromAlternatives(Data& choice) {
    choice.needs.fill(~0ULL);
    for (const Pattern& alternative : choice.parts) {
        choice.endings.append_range(alternative->endings);
        choice.endingTraits |= alternative->endingTraits;
        for (std::size_t distance = 0; distance < choice.needs.size(); ++distance)
            choice.needs.at(distance) &= alternative->needs.at(distance);
    }
    sortUnique(choice.endings);
    if (std::ranges::any_of(choice.parts, [](const Pattern& part) { return part->mayEndInAny(); })) {
        choice.endings.clear();
        choice.endingTraits = 0;
    }
}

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
        groupings.push_back(patterns::op(name, {anyGrouping(name, left), anyGrouping(name, right)}));
    }
    return patterns::oneOf(std::move(groupings));
}

} // namespace

std::optional<Attribute> AttributePattern::of(const Node& node) const {
    if (const auto own = std::ranges::find(node.attributes, data->name, &Attribute::name); own != node.attributes.end())
        return *own;
    if (Attribute usual = data->takesDefault ? defaultOf(node, data->name) : Attribute();
        !std::holds_alternative<Attribute::Opaque>(usual.value))
        return usual;
    return data->fallback ? std::optional(Attribute{data->name, *data->fallback}) : std::nullopt;
}

bool PatternData::mayEndIn(const Node* node, const Operators& operators) const {
    return mayEndInAny() || (node && (std::ranges::contains(endings, node->op) ||
                                      (endingTraits != 0 && operators.of(*node).has(endingTraits))));
}

Pattern::Pattern(Data data) {
    if (data.kind == Kind::Operator)
        deriveFromInputs(data);
    else if (data.kind > Kind::Operator)
        deriveFromAlternatives(data);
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

Pattern omitted() {
    return Pattern(Data{Kind::Absent});
}

Pattern optional(const Pattern& input) {
    return oneOf({input, omitted()});
}

Pattern product(const std::vector<Pattern>& factors) {
    return anyGrouping("Mul", factors);
}

Pattern sum(const std::vector<Pattern>& terms) {
    return anyGrouping("Add", terms);
}

Pattern addOrSum(const Pattern& a, const Pattern& b) {
    return oneOf({a + b, op("Sum", {a, b})});
}

Pattern opWith(Traits traits, std::vector<Pattern> inputs) {
    return Pattern(Data{.kind = Kind::Operator, .parts = std::move(inputs), .isOpen = true, .traits = traits});
}

Pattern outputOf(const Pattern& node, std::size_t index) {
    return Pattern(Data{.kind = Kind::Output, .parts = {node}, .output = index});
}

AttributePattern attribute(std::string name, std::optional<Attribute::Value> fallback) {
    return {std::make_shared<AttributePattern::Data>(std::move(name), std::move(fallback))};
}

AttributePattern attributeIs(std::string name, Attribute::Value wanted, std::optional<Attribute::Value> fallback) {
    return {std::make_shared<AttributePattern::Data>(std::move(name), std::move(fallback), std::move(wanted))};
}

Pattern with(const Pattern& node, std::vector<AttributePattern> attributes) {
    Data data = *identityOf(node);
    data.attributes.append_range(std::move(attributes));
    return Pattern(std::move(data));
}

Pattern viewOf(const Pattern& x, int limit) {
    const auto step = [](const Pattern& before) { return std::vector{opWith(trait::rearranges, {before})}; };
    return Pattern(Data{.kind = Kind::View, .parts = step(repeated(x, limit - 1, step)), .source = x});
}

Pattern scaledValue(std::string name) {
    return Pattern(Data{.kind = Kind::Value, .name = std::move(name), .viewsThroughFactors = true});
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
