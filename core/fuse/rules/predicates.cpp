#include "core/fuse/rules/predicates.h"

#include "core/fuse/match/conditions.h"

#include <algorithm>

namespace fuselens::rules {
namespace {

using namespace patterns;
using Arguments = std::vector<Expression>;

struct Predicate {
    std::size_t arity = 1;
    Condition (*make)(const Arguments&, const Scope&) = nullptr;
};

template <auto Make>
Condition ofOne(const Arguments& given, const Scope& scope) {
    return Make(scope.value(given[0]).handle);
}

template <auto Make>
Condition ofTwo(const Arguments& given, const Scope& scope) {
    return Make(scope.value(given[0]).handle, scope.value(given[1]).handle);
}

Condition isOneNumber(const Pattern& x) {
    return x->kind == PatternData::Kind::Scalar ? allOf({}) : isNumber(x, [](double /*number*/) { return true; }, "");
}

Condition isUnshared(const Pattern& x) {
    return isReadOnlyHere(x);
}

Condition ofRank(const Arguments& given, const Scope& scope) {
    if (!given[1].integer)
        throw Mistake(given[1].place, "a rank is a whole number");
    return hasRank(scope.value(given[0]).handle, *given[1].integer);
}

Condition ofType(const Arguments& given, const Scope& scope) {
    std::vector<std::string> names;
    for (int type = 1; type <= static_cast<int>(ElementType::BFloat16); ++type)
        names.push_back(nameOf(static_cast<ElementType>(type)));
    std::vector<ElementType> types;
    for (const Expression& name : given[1].is(Expression::Kind::Choice) ? given[1].parts : Arguments{given[1]}) {
        const auto found = std::ranges::find(names, name.text);
        if (found == names.end())
            throw Mistake(name.place, "there is no type {}{}", quote(name.text), suggestionFor(name.text, names));
        types.push_back(static_cast<ElementType>(found - names.begin() + 1));
    }
    return hasType(scope.value(given[0]).handle, types);
}

const std::map<std::string, Predicate>& predicates() {
    static const std::map<std::string, Predicate> all{
        {"float", {1, ofOne<isFloat>}},
        {"constant", {1, ofOne<isConstant>}},
        {"scalar", {1, ofOne<isOneNumber>}},
        {"unshared", {1, ofOne<isUnshared>}},
        {"same_shape", {2, ofTwo<sameShape>}},
        {"spans_last_axis", {2, ofTwo<spansLastAxisOf>}},
        {"rank", {2, ofRank}},
        {"type", {2, ofType}},
    };
    return all;
}

/// One side of a comparison.
struct Quantity {
    Expression written;
    std::optional<Pattern> value;
    std::optional<AttributePattern> attribute;

    Quantity(const Expression& side, const Scope& scope) : written(side) {
        if (scope.attribute(side))
            attribute = *scope.attribute(side);
        else if (!side.is(Expression::Kind::Number))
            value = scope.value(side).handle;
    }

    /// Nothing if it is in an alternative that was not taken.
    std::optional<Facts> factsAt(const Site& site) const {
        if (value)
            return site.has(*value) ? std::optional(site.facts(*value)) : std::nullopt;
        if (!attribute)
            return Facts::of(Tensor::of(ElementType::Float64, {}, {written.number}));
        return site.attribute(*attribute).transform([](const Attribute& own) {
            return own.tensor() ? Facts::of(own.tensor()) : Facts();
        });
    }
};

Condition comparisonOf(const Expression& call, const Scope& scope) {
    const std::array sides{Quantity(call.parts[0], scope), Quantity(call.parts[1], scope)};
    return [sides, sign = call.text](const Site& site) -> MaybeObjection {
        std::vector<double> numbers;
        std::vector<std::string> stated;
        ValueId culprit = site.result;
        ElementType type = ElementType::Float64;
        for (const Quantity& side : sides) {
            const std::optional<Facts> facts = side.factsAt(site);
            if (!facts)
                return {};
            culprit = side.value ? site[*side.value] : culprit;
            if (!facts->number())
                return no(culprit, "{} is not a constant of one number, so it cannot be compared", side.written.text);
            numbers.push_back(*facts->number());
            type = isFloating(facts->type) && bitsOf(facts->type) < bitsOf(type) ? facts->type : type;
            if (side.value || side.attribute)
                stated.push_back(formatted("{} is {:.6g}", side.written.text, numbers.back()));
        }
        // 0.1 equals the float that is nearest to it.
        numbers = Tensor::of(type, {2}, numbers)->numbers();
        const std::partial_ordering order = numbers[0] <=> numbers[1];
        const bool holds = (std::is_eq(order) && sign.ends_with('=')) || (std::is_lt(order) && sign[0] == '<') ||
                           (std::is_gt(order) && sign[0] == '>');
        if (sign == "!=" ? std::is_neq(order) : holds)
            return {};
        return no(culprit, "{}, and the rule needs {} {} {}", joined(stated, " and "), sides[0].written.text, sign,
                  sides[1].written.text);
    };
}

void requireArity(const Expression& call, std::size_t arity) {
    if (call.parts.size() != arity)
        throw Mistake(call.place, "{} takes {}", quote(call.text), counted(arity, "argument"));
}

} // namespace

Condition conditionOf(const Expression& call, const Scope& scope) {
    if (!call.is(Expression::Kind::Call))
        throw Mistake(call.place, "a condition belongs here, such as float(x) or alpha > 0");
    if (call.text.find_first_of("<>=") != std::string::npos)
        return comparisonOf(call, scope);
    if (!predicates().contains(call.text)) {
        const std::vector<std::string> known(std::from_range, predicates() | std::views::keys);
        const std::string suggestion = suggestionFor(call.text, known);
        throw Mistake(call.place, "there is no condition {}{}", quote(call.text),
                      suggestion.empty() ? "; there are " + joined(known, ", ") : suggestion);
    }
    requireArity(call, predicates().at(call.text).arity);
    return predicates().at(call.text).make(call.parts, scope);
}

std::function<bool(const Rewrite&)> emitConditionOf(const Expression& call, const Scope& scope) {
    if (call.is(Expression::Kind::Name) && call.text == "standard")
        return [](const Rewrite& r) { return r.target.onlyStandard; };
    if (call.is(Expression::Kind::Call) && call.text == ">=" && call.parts[0].text == "opset" && call.parts[1].integer)
        return [least = *call.parts[1].integer](const Rewrite& r) { return r.opset() >= least; };
    if (call.is(Expression::Kind::Call) && call.text == "matched") {
        requireArity(call, 1);
        return [handle = scope.value(call.parts[0]).handle](const Rewrite& r) { return r.has(handle); };
    }
    return [condition = conditionOf(call, scope)](const Rewrite& r) { return !condition(r); };
}

} // namespace fuselens::rules
