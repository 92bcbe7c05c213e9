#include "core/fuse/rules/calls.h"

#include "core/model/proto/schema.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <span>

namespace fuselens::rules {
namespace {

bool isWhole(const Expression& number) {
    return number.integer.has_value();
}

/// A whole number becomes a float where one is wanted.
void fitAttribute(Expression& value, const Attribute::Value& wanted, const std::string& name) {
    using enum Expression::Kind;
    if (value.is(Name) || value.is(Omitted) || std::holds_alternative<Attribute::Opaque>(wanted))
        return;
    if (value.is(Choice)) {
        for (Expression& alternative : value.parts)
            fitAttribute(alternative, wanted, name);
        return;
    }
    if (std::holds_alternative<float>(wanted) || std::holds_alternative<std::vector<float>>(wanted)) {
        value.integer.reset();
        for (Expression& element : value.parts)
            element.integer.reset();
    }
    constexpr std::array kinds{"",
                               "",
                               "a whole number",
                               "a number",
                               "a string",
                               "a list of whole numbers",
                               "a list of numbers",
                               "a list of strings"};
    if (valueOf(value).index() != wanted.index())
        throw Mistake(value.place, "{} takes {}", quote(name), kinds.at(wanted.index()));
}

void checkCall(Expression& call, const Signature& signature) {
    const std::size_t count =
        call.text == "Add" || call.text == "Mul" ? std::min(2UZ, call.parts.size()) : call.parts.size();
    if (count < signature.fewestInputs || count > signature.mostInputs)
        throw Mistake(call.place, "{} takes at {}, and has {}", call.text,
                      count < signature.fewestInputs ? "least " + counted(signature.fewestInputs, "input")
                                                     : "most " + counted(signature.mostInputs, "input"),
                      count);
    for (Setting& setting : call.attributes) {
        if (!signature.attributes.contains(setting.name))
            throw Mistake(setting.place, "{} has no attribute {}{}", call.text, quote(setting.name),
                          suggestionFor(setting.name, {std::from_range, signature.attributes | std::views::keys}));
        fitAttribute(setting.value, signature.attributes.at(setting.name), setting.name);
    }
}

void checkOperators(Expression& expression, const std::vector<std::string>& known) {
    for (Expression& part : expression.parts)
        checkOperators(part, known);
    if (!expression.is(Expression::Kind::Call))
        return;
    const Node node = nodeNamed(expression.text);
    if (node.op.empty())
        throw Mistake(expression.place, "the name of an operator is missing after {}", quote(expression.text));
    for (std::set<std::string> seen; const Setting& setting : expression.attributes)
        if (!seen.insert(setting.name).second)
            throw Mistake(setting.place, "{} is given twice", quote(setting.name));
    if (const std::optional<Signature> signature = signatureOf(node.domain, node.op)) {
        checkCall(expression, *signature);
    } else if (!isForeign(node) && !std::ranges::contains(known, node.fullOp())) {
        std::vector<std::string> all = specifiedOperators();
        all.append_range(known);
        const std::string suggestion = suggestionFor(expression.text, all);
        throw Mistake(expression.place, "there is no operator {}{}", quote(expression.text),
                      suggestion.empty() ? "; one of your own needs a domain, as in acme." + printable(node.op)
                                         : suggestion);
    }
}

} // namespace

Node nodeNamed(const std::string& op) {
    const std::size_t start = op.rfind('.') + 1;
    const std::string domain = op.substr(0, std::max(start, 1UZ) - 1);
    return {.op = op.substr(start), .domain = domain == "ai.onnx" ? "" : domain};
}

bool isForeign(const Node& node) {
    return !node.domain.empty() && node.domain != microsoftDomain && !node.domain.starts_with("ai.onnx.");
}

bool isArithmetic(const Expression& call) {
    return call.text == "Add" || call.text == "Sub" || call.text == "Mul" || call.text == "Div";
}

void checkOperatorCalls(Rule& rule, const std::vector<std::string>& known) {
    for (Rule::Let& let : rule.lets)
        checkOperators(let.value, known);
    for (Expression& result : rule.results)
        checkOperators(result, known);
    for (Rule::Emit& emit : rule.emits)
        checkOperators(emit.value, known);
}

Attribute::Value valueOf(const Expression& literal) {
    using enum Expression::Kind;
    const auto elements = [&](auto read) {
        return literal.parts | std::views::transform(read) | std::ranges::to<std::vector>();
    };
    const auto holdsOnly = [&](Expression::Kind kind) {
        return literal.is(List) &&
               std::ranges::all_of(literal.parts, [&](const Expression& element) { return element.is(kind); });
    };
    if (literal.is(Number))
        return literal.integer ? Attribute::Value(*literal.integer) : static_cast<float>(literal.number);
    if (literal.is(Text))
        return literal.text;
    if (holdsOnly(Number) && std::ranges::all_of(literal.parts, isWhole))
        return elements([](const Expression& element) { return *element.integer; });
    if (holdsOnly(Number))
        return elements([](const Expression& element) { return static_cast<float>(element.number); });
    if (holdsOnly(Text))
        return elements([](const Expression& element) { return element.text; });
    throw Mistake(literal.place, "an attribute takes a number, a string, a list of those, or a name");
}

TensorPtr tensorOf(const Expression& literal, ElementType type) {
    const bool isList = literal.is(Expression::Kind::List);
    const std::span<const Expression> numbers = isList ? literal.parts : std::span(&literal, 1);
    const Integers dims = isList ? Integers{std::ssize(numbers)} : Integers();
    // A double cannot hold the largest of these.
    if (type == ElementType::Int64 && std::ranges::all_of(numbers, isWhole))
        return Tensor::of({std::from_range,
                           numbers | std::views::transform([](const Expression& number) { return *number.integer; })})
            ->reshaped(dims);
    // A fraction is not cut down to fit, so that the check refuses the node.
    const bool fits =
        isFloating(type) || (isNumeric(type) && std::ranges::all_of(numbers, [](const Expression& number) {
                                 return number.number == std::trunc(number.number) && std::abs(number.number) < 1e18;
                             }));
    return Tensor::of(fits ? type : ElementType::Float32, dims,
                      {std::from_range, numbers | std::views::transform(&Expression::number)});
}

} // namespace fuselens::rules
