#include "core/fuse/rules/scope.h"

#include "core/fuse/match/conditions.h"
#include "core/fuse/rules/calls.h"
#include "core/model/proto/schema.h"

#include <algorithm>

namespace fuselens::rules {
namespace {

using namespace patterns;

constexpr int mostOperators = 300;

Condition holdsList(const Pattern& handle, const Expression& list) {
    if (std::holds_alternative<std::vector<std::string>>(valueOf(list)))
        throw Mistake(list.place, "a constant is a list of numbers");
    return [=](const Site& site) -> MaybeObjection {
        if (!site.has(handle))
            return {};
        const TensorPtr own = site.facts(handle).tensor();
        const TensorPtr wanted = tensorOf(list, own->type);
        if (own->dims == wanted->dims && own->type == wanted->type && own->isReadable() &&
            own->bytes() == wanted->bytes())
            return {};
        return no(site[handle], "{} is {}, and must be [{}]", site.name(handle), Sentence::detail(own->summary()),
                  joined(list.parts, ", ", &Expression::text));
    };
}

Condition hasNoOtherAttributes(const Pattern& handle) {
    return [=](const Site& site) -> MaybeObjection {
        if (!site.has(handle))
            return {};
        const Node& node = site.node(handle);
        const auto nameOfHandle = [](const AttributePattern& mentioned) { return mentioned.data->name; };
        for (const Attribute& own : node.attributes)
            if (!std::ranges::contains(handle->attributes, own.name, nameOfHandle) && !isDefaultAttribute(node, own))
                return no(site[handle], "{} has {} = {}, which the rule does not mention", site.nodeName(handle),
                          printable(own.name), own.text());
        return {};
    };
}

Condition hasOutputs(const Pattern& handle, std::size_t count) {
    return [=](const Site& site) -> MaybeObjection {
        if (!site.has(handle) || site.node(handle).outputs.size() == count)
            return {};
        return no(site[handle], "{} has {} outputs, and must have {}", site.nodeName(handle),
                  site.node(handle).outputs.size(), count);
    };
}

/// Whether the value is `name | _`, which binds an attribute that may be absent.
bool isOptionalName(const Expression& value) {
    using enum Expression::Kind;
    return value.is(Choice) && value.parts.size() == 2 && value.parts[0].is(Name) && value.parts[1].is(Omitted);
}

} // namespace

Scope::Scope(Rule written) : rule_(std::move(written)) {
    for (Rule::Let& let : rule_.lets)
        define(let);
    for (Expression& result : rule_.results)
        if (compile(result)->mayEndInAny())
            throw Mistake(result.place, "what is matched must be the result of an operator");
}

const Scope::Symbol& Scope::value(const Expression& name) const {
    if (!name.is(Expression::Kind::Name))
        throw Mistake(name.place, "the name of a value belongs here");
    if (!values_.contains(name.text))
        throw Mistake(name.place, "the pattern has no value {}{}", quote(name.text),
                      suggestionFor(name.text, {std::from_range, values_ | std::views::keys}));
    return values_.at(name.text);
}

const AttributePattern* Scope::attribute(const Expression& name) const {
    return name.is(Expression::Kind::Name) && attributes_.contains(name.text) ? &attributes_.at(name.text) : nullptr;
}

void Scope::define(Rule::Let& let) {
    const Pattern first = compile(let.value);
    if (let.names.size() > 1 && !let.value.is(Expression::Kind::Call))
        throw Mistake(let.value.place, "several names take the outputs of one operator");
    if (let.names.size() > 1)
        implied_.push_back(hasOutputs(first, let.names.size()));
    for (std::size_t output = 0; output < let.names.size(); ++output)
        if (const Expression& name = let.names[output];
            name.text != "_" &&
            (attributes_.contains(name.text) ||
             !values_.try_emplace(name.text, output == 0 ? first : outputOf(first, output), &let).second))
            throw Mistake(name.place, "{} has a meaning already; a let comes before the lines that use it",
                          quote(name.text));
}

Pattern Scope::compile(Expression& expression) {
    const auto made = [&] {
        switch (expression.kind) {
        case Expression::Kind::Name:
            return compileName(expression);
        case Expression::Kind::Number:
            return Pattern(PatternData{.kind = PatternData::Kind::Literal,
                                       .number = expression.number,
                                       .isIrrational = expression.isRough,
                                       .isRounded = true});
        case Expression::Kind::List:
            return constant("");
        case Expression::Kind::Omitted:
            return omitted();
        case Expression::Kind::Call:
            return compileCall(expression);
        case Expression::Kind::Choice:
            return oneOf({std::from_range, expression.parts | std::views::transform(
                                                                  [this](Expression& part) { return compile(part); })});
        case Expression::Kind::Text:
            break;
        }
        throw Mistake(expression.place, "a string is no value; it can only be an attribute");
    };
    expression.handle = made();
    if (expression.is(Expression::Kind::List))
        implied_.push_back(holdsList(*expression.handle, expression));
    return *expression.handle;
}

/// `constant(x)` and `scalar(x)` become part of x's handle, so that near misses read like those of built-in fusions.
Pattern Scope::compileName(const Expression& name) {
    if (attributes_.contains(name.text))
        throw Mistake(name.place, "{} is an attribute, and cannot be a value too", quote(name.text));
    if (values_.contains(name.text))
        return values_.at(name.text).handle;
    const auto isDeclared = [&](std::string_view kind) {
        const auto declares = [&](const Expression& condition) {
            return condition.text == kind && condition.parts.size() == 1 && condition.parts.front().text == name.text;
        };
        return std::ranges::any_of(rule_.where, declares) || std::ranges::any_of(rule_.given, declares);
    };
    const auto make = isDeclared("constant") ? constant : patterns::value;
    return values_.try_emplace(name.text, isDeclared("scalar") ? scalar(name.text) : make(name.text))
        .first->second.handle;
}

Pattern Scope::compileCall(Expression& call) {
    if (++operatorCount_ > mostOperators)
        throw Mistake(call.place, "a pattern may have at most {} operators", mostOperators);
    std::vector<Pattern> inputs;
    for (Expression& part : call.parts)
        inputs.push_back(compile(part));
    if (inputs.size() > 4 && (call.text == "Add" || call.text == "Mul"))
        throw Mistake(call.place, "{} takes 2 inputs", call.text);
    if (inputs.size() > 2 && (call.text == "Add" || call.text == "Mul"))
        return call.text == "Add" ? sum(inputs) : product(inputs);
    const Node node = nodeNamed(call.text);
    PatternData data{PatternData::Kind::Operator, node.op, node.domain, std::move(inputs)};
    for (const Setting& setting : call.attributes)
        data.attributes.push_back(compileSetting(setting));
    Pattern handle(std::move(data));
    if (!isArithmetic(call))
        implied_.push_back(hasNoOtherAttributes(handle));
    return handle;
}

AttributePattern Scope::compileSetting(const Setting& setting) {
    const bool isOptional = isOptionalName(setting.value);
    const Expression& value = isOptional ? setting.value.parts[0] : setting.value;
    AttributePattern::Data data{.name = setting.name, .takesDefault = true, .isOptional = isOptional};
    if (attributes_.contains(value.text) && value.is(Expression::Kind::Name) &&
        (isOptional || attributes_.at(value.text).data->isOptional))
        throw Mistake(value.place, "{} may be absent, so the pattern can name it only once", quote(value.text));
    if (!value.is(Expression::Kind::Name)) {
        data.wanted = valueOf(value);
        return {std::make_shared<AttributePattern::Data>(std::move(data))};
    }
    const AttributePattern& handle =
        attributes_.try_emplace(value.text, std::make_shared<AttributePattern::Data>(data)).first->second;
    if (values_.contains(value.text) || handle.data->name != setting.name)
        throw Mistake(value.place, "{} stands for something else already", quote(value.text));
    return handle;
}

/// Collects the calls that every match has, which leaves out those in alternatives.
void Scope::collectOperators(const Expression& expression, std::vector<const Expression*>& found) const {
    const Rule::Let* let = expression.is(Expression::Kind::Name) ? value(expression).let : nullptr;
    if (let)
        collectOperators(let->value, found);
    if (!expression.is(Expression::Kind::Call) || std::ranges::contains(found, &expression))
        return;
    found.push_back(&expression);
    for (const Expression& part : expression.parts)
        collectOperators(part, found);
}

std::vector<Pattern> Scope::hallmarks() const {
    std::vector<Pattern> handles;
    for (const Expression& name : rule_.hallmarks) {
        if (value(name).handle->mayEndInAny())
            throw Mistake(name.place, "a hallmark is the result of an operator");
        handles.push_back(value(name).handle);
    }
    if (!handles.empty() || rule_.phase != Phase::Own)
        return handles;
    // Arithmetic is everywhere, so it counts only where little else does.
    std::vector<const Expression*> operators;
    collectOperators(rule_.results.front(), operators);
    const auto isPlain = [](const Expression* call) { return isArithmetic(*call); };
    if (!std::ranges::all_of(operators | std::views::drop(1), isPlain))
        std::erase_if(operators, isPlain);
    for (const Expression* call : operators)
        handles.push_back(*call->handle);
    return handles;
}

} // namespace fuselens::rules
