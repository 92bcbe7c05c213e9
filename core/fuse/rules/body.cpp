#include "core/fuse/rules/body.h"

#include "core/fuse/rules/calls.h"
#include "core/model/proto/schema.h"

#include <algorithm>
#include <deque>
#include <set>

namespace fuselens::rules {
namespace {

const Expression& firstOf(const Expression& expression) {
    const Expression* first = &expression;
    while (first->is(Expression::Kind::Choice))
        first = &first->parts.front();
    return *first;
}

/// The attribute of the call that a value of the pattern becomes, or null.
const Setting* settingFor(const Expression& name, const Expression& call) {
    const auto found = std::ranges::find_if(call.attributes, [&](const Setting& setting) {
        return firstOf(setting.value).is(Expression::Kind::Name) && firstOf(setting.value).text == name.text;
    });
    return found == call.attributes.end() ? nullptr : &*found;
}

void checkReads(const Expression& written, const Expression& call, const Scope& scope, std::set<std::string>& seen) {
    const Expression& expression = firstOf(written);
    for (const Expression& part : expression.parts)
        checkReads(part, call, scope, seen);
    if (!expression.is(Expression::Kind::Name) || !seen.insert(expression.text).second || settingFor(expression, call))
        return;
    if (const Rule::Let* let = scope.value(expression).let)
        checkReads(let->value, call, scope, seen);
    else
        throw Mistake(call.place, "the body of {} reads {}, which must be one of its inputs or attributes", call.text,
                      quote(expression.text));
}

class BodyBuilder {
public:
    BodyBuilder(Node& node, const Expression& call, const Scope& scope, const Rewrite& site)
        : node_(node), call_(call), scope_(scope), site_(site) {
        for (const Expression& input : call.parts) {
            const Pattern& handle = scope.value(input).handle;
            body_.inputs.push_back(input.text);
            named_[input.text] = addPlace(site.has(handle) ? site.facts(handle) : Facts());
        }
    }

    Definition build() && {
        for (const Expression& result : scope_.rule().results)
            body_.outputs.push_back(placeOf(firstOf(result)));
        return std::move(body_);
    }

private:
    ValueId addPlace(Facts facts) {
        facts_.push_back(std::move(facts));
        return {static_cast<std::uint32_t>(facts_.size() - 1)};
    }

    std::vector<const Facts*> factsOf(const std::vector<ValueId>& places) const {
        return {std::from_range,
                places | std::views::transform([this](ValueId id) { return id ? &facts_[id.index] : nullptr; })};
    }

    /// Returns the step's first output.
    ValueId add(Node step, std::vector<Facts> results) {
        for (Facts& facts : results)
            step.outputs.push_back(addPlace(std::move(facts)));
        node_.opset = std::max(node_.opset, step.opset);
        return body_.steps.emplace_back(std::move(step)).outputs.front();
    }

    ValueId addInferred(Node step, std::size_t outputs = 1) {
        while (!step.inputs.empty() && !step.inputs.back())
            step.inputs.pop_back();
        std::vector<Facts> results = inferNode(site_.model.operatorOf(step), step, factsOf(step.inputs), outputs);
        return add(std::move(step), std::move(results));
    }

    ValueId placeOf(const Expression& expression) {
        if (expression.isLiteral())
            return addLiteral(expression, site_.model[site_.result].facts.type);
        if (expression.is(Expression::Kind::Call))
            return addCall(expression, 1);
        if (!expression.is(Expression::Kind::Name))
            return {};
        const Scope::Symbol& symbol = scope_.value(expression);
        if (const Setting* setting = settingFor(expression, call_); setting && !named_.contains(expression.text))
            named_[expression.text] = addReference(*setting, symbol.handle);
        if (!named_.contains(expression.text)) {
            const Expression& value = firstOf(symbol.let->value);
            const ValueId first =
                value.is(Expression::Kind::Call) ? addCall(value, symbol.let->names.size()) : placeOf(value);
            for (std::uint32_t output = 0; const Expression& name : symbol.let->names)
                named_.try_emplace(name.text, ValueId{first.index + output++});
        }
        return named_[expression.text];
    }

    ValueId addLiteral(const Expression& literal, ElementType unlessBound) {
        const TensorPtr tensor =
            tensorOf(literal, site_.has(*literal.handle) ? site_.facts(*literal.handle).type : unlessBound);
        return add({.op = "Constant", .attributes = {{"value", tensor}}, .opset = site_.opset()}, {Facts::of(tensor)});
    }

    ValueId addReference(const Setting& setting, const Pattern& handle) {
        constexpr int firstWithNumbers = 12;
        // In another alternative, the value may have no number. The check then says that the body is wrong.
        const auto given = std::ranges::find(node_.attributes, setting.name, &Attribute::name);
        const TensorPtr own = given == node_.attributes.end() ? nullptr : given->tensor();
        if (!own)
            return {};
        const std::string kind =
            std::string(isFloating(own->type) ? "value_float" : "value_int") + (own->dims.empty() ? "" : "s");
        const ValueId number = add({.op = "Constant",
                                    .attributes = {{kind, Attribute::Reference{setting.name}}},
                                    .opset = std::max(site_.opset(), firstWithNumbers)},
                                   {Facts::of(own)});
        const ElementType type = site_.has(handle) ? site_.facts(handle).type : site_.model[site_.result].facts.type;
        return type == own->type ? number
                                 : addInferred({.op = "Cast",
                                                .inputs = {number},
                                                .attributes = {{"to", static_cast<std::int64_t>(type)}},
                                                .opset = site_.opset()});
    }

    ValueId addCall(const Expression& call, std::size_t outputs) {
        Node step = nodeNamed(call.text);
        for (const Setting& setting : call.attributes)
            if (const AttributePattern* bound = scope_.attribute(firstOf(setting.value)); !bound)
                step.attributes.push_back({setting.name, valueOf(setting.value)});
            else if (const std::optional<Attribute> own = site_.attribute(*bound); own)
                step.attributes.push_back(*own);
        step.opset = std::max(site_.opset(), site_.model.operatorOf(step).opset);
        if (const Node* matched = site_.model.producerOf(site_[*call.handle]); matched && matched->op == step.op) {
            step.opset = matched->opset;
            step.overload = matched->overload;
            step.definition = matched->definition;
        }
        std::vector<ValueId> inputs;
        for (const Expression& part : call.parts)
            inputs.push_back(firstOf(part).isLiteral() ? ValueId() : placeOf(firstOf(part)));
        for (std::size_t index = 0; index < inputs.size(); ++index)
            if (const Expression& part = firstOf(call.parts[index]); part.isLiteral())
                inputs[index] = addLiteral(part, typeForNumber(step, index, factsOf(inputs)));
        // A sum or a product is taken from left to right.
        for (; isArithmetic(call) && inputs.size() > 2; inputs.erase(inputs.begin())) {
            step.inputs = {inputs[0], inputs[1]};
            inputs[1] = addInferred(step);
        }
        step.inputs = inputs;
        return addInferred(step, outputs);
    }

    Node& node_;
    const Expression& call_;
    const Scope& scope_;
    const Rewrite& site_;
    Definition body_{.operators = site_.model.operators()};
    std::deque<Facts> facts_;
    std::map<std::string, ValueId> named_;
};

} // namespace

void checkBody(const Expression& call, const Scope& scope) {
    std::set<std::string> seen;
    for (const Expression& input : call.parts) {
        if (!input.is(Expression::Kind::Name))
            throw Mistake(input.place, "the inputs of {} are names from the pattern, since that is its body",
                          call.text);
        std::ignore = scope.value(input);
        if (!seen.insert(input.text).second)
            throw Mistake(input.place, "{} is an input already", quote(input.text));
    }
    for (const Setting& setting : call.attributes)
        if (const Expression& value = firstOf(setting.value);
            value.is(Expression::Kind::Name) && seen.contains(value.text))
            throw Mistake(value.place, "{} is an input already", quote(value.text));
    for (const Expression& result : scope.rule().results)
        checkReads(result, call, scope, seen);
}

void attachDefinition(Node& node, const Expression& call, const Scope& scope, const Rewrite& site) {
    node.definition = std::make_shared<Definition>(BodyBuilder(node, call, scope, site).build());
    // A function of that name may be there, and need not compute the same. The export gives this node another.
    for (int count = 2; site.model.calledBy(node); ++count)
        node.overload = std::to_string(count);
}

} // namespace fuselens::rules
