#include "core/fuse/rules/compile.h"

#include "core/fuse/match/conditions.h"
#include "core/fuse/rules/body.h"
#include "core/fuse/rules/calls.h"
#include "core/fuse/rules/predicates.h"
#include "core/model/graph/order.h"
#include "core/model/proto/schema.h"

#include <algorithm>
#include <set>
#include <span>

namespace fuselens::rules {
namespace {

bool isUnknown(const Expression& call, const Operators& operators) {
    return call.is(Expression::Kind::Call) && isForeign(nodeNamed(call.text)) &&
           !operators.byName().contains(call.text);
}

Condition fitsAttribute(const Pattern& handle) {
    return [=](const Site& site) -> MaybeObjection {
        if (MaybeObjection objection = patterns::isConstant(handle)(site); objection || !site.has(handle))
            return objection;
        const TensorPtr tensor = site.facts(handle).tensor();
        if ((tensor->dims.size() <= 1 || tensor->count() == 1) && tensor->count() <= Facts::elementLimit &&
            tensor->isReadable())
            return {};
        return patterns::no(site[handle], "{} is {}, and an attribute holds at most {} numbers in a row",
                            site.name(handle), site.facts(handle).text(), Facts::elementLimit);
    };
}

Condition holdsPlainData(const AttributePattern& handle) {
    return [=](const Site& site) -> MaybeObjection {
        const std::optional<Attribute> own = site.attribute(handle);
        if (own && (std::holds_alternative<Attribute::Opaque>(own->value) ||
                    std::holds_alternative<std::vector<GraphId>>(own->value)))
            return patterns::no(site.result, "the attribute {} holds a graph or a type, which a rule cannot pass on",
                                printable(own->name));
        return {};
    };
}

/// One node can produce all the results only if they are different values, and none of its inputs depends on one.
Condition closesNoCycle(const std::vector<Pattern>& results) {
    return [=](const Site& site) -> MaybeObjection {
        std::set<ValueId> given;
        for (const Pattern& result : results)
            if (!site.has(result) || !given.insert(site[result]).second)
                return patterns::no(site.result, "the results of the rule are not all different values");
        const std::vector<NodeId> nodes = site.nodes();
        for (const NodeId id : nodes)
            for (const ValueId input : site.model[id].inputs)
                for (const ValueId result : given)
                    if (input && !std::ranges::binary_search(nodes, site.model[input].producer) &&
                        isComputedFrom(site.model, input, site.model[result].producer))
                        return patterns::no(input,
                                            "{} is computed from {}, so one node for the match would close a cycle",
                                            site.name(input), site.name(result));
        return {};
    };
}

Condition liesOutside(const Node& function) {
    return [=](const Site& site) -> MaybeObjection {
        const Graph& root = site.model[site.model.rootOf(site.model[site.result].graph)];
        if (root.kind == Graph::Kind::Function && root.name == function.op && root.domain == function.domain)
            return patterns::no(site.result, "this is the body of {} itself", printable(function.fullOp()));
        return {};
    };
}

/// Checks the emit lines of a rule, and is then the fusion's replacement.
class Emitter {
public:
    /// An operator of a foreign domain gets a body, unless it is among the `operators`. Throws Mistake.
    Emitter(std::shared_ptr<const Scope> scope, const Operators& operators) : scope_(std::move(scope)) {
        const Rule& rule = scope_->rule();
        for (const Rule::Emit& emit : rule.emits) {
            if (emit.conditions.empty() != (&emit == &rule.emits.back()))
                throw Mistake(emit.value.place, "the last emit line has no “if”, and all others have one");
            if (rule.results.size() > 1 && (!emit.value.is(Expression::Kind::Call) || isArithmetic(emit.value)))
                throw Mistake(emit.value.place, "several results need an operator that gives them all");
            Line& line = lines_.emplace_back(&emit.value);
            for (const Expression& condition : emit.conditions)
                line.conditions.push_back(emitConditionOf(condition, *scope_));
            check(emit.value, true, operators);
            line.needsBody = isUnknown(emit.value, operators);
            if (line.needsBody) {
                checkBody(emit.value, *scope_);
                needs_.push_back(liesOutside(nodeNamed(emit.value.text)));
            }
        }
        for (const AttributePattern& handle : scope_->attributes())
            needs_.push_back(holdsPlainData(handle));
        if (rule.results.size() > 1)
            needs_.push_back(closesNoCycle(
                {std::from_range,
                 rule.results | std::views::transform([](const Expression& result) { return *result.handle; })}));
    }

    /// The conditions that must hold for the replacement to be made at all.
    const std::vector<Condition>& needs() const { return needs_; }

    /// The emitted operators in words, such as "Gelu or FastGelu".
    std::string becomes() const {
        std::vector<std::string> names;
        for (const Line& line : lines_ | std::views::reverse)
            if (!std::ranges::contains(names, line.value->text))
                names.push_back(line.value->text);
        return printable(joined(names, " or "));
    }

    Operand operator()(Rewrite& r) const {
        const Line& line = *std::ranges::find_if(lines_, [&](const Line& one) {
            return std::ranges::all_of(one.conditions, [&](const auto& holds) { return holds(r); });
        });
        if (line.value->is(Expression::Kind::Name)) {
            const ValueId same = r[scope_->value(*line.value).handle];
            return canForward(r.model, r.result, same) ? same : r.make("Identity", {same});
        }
        const Operand first = make(*line.value, line.needsBody, r);
        for (const auto [index, result] : std::views::enumerate(scope_->rule().results) | std::views::drop(1))
            r.replaceWithOutput(index, r[*result.handle]);
        return first;
    }

private:
    struct Line {
        const Expression* value = nullptr;
        std::vector<std::function<bool(const Rewrite&)>> conditions;
        bool needsBody = false;
    };

    void check(const Expression& value, bool isWhole, const Operators& operators) {
        using enum Expression::Kind;
        if (value.is(Text) || (isWhole && !value.is(Call) && !value.is(Name)))
            throw Mistake(value.place, "an operator or the name of a value belongs here");
        if (!isWhole && isUnknown(value, operators))
            throw Mistake(value.place, "nobody knows {}, so it must be the whole of what is emitted", value.text);
        if (value.is(Name)) {
            const Pattern handle = scope_->value(value).handle;
            const bool isResult = std::ranges::any_of(scope_->rule().results, [&](const Expression& result) {
                return identityOf(*result.handle) == identityOf(handle);
            });
            if (isResult)
                throw Mistake(value.place, "{} is what the rule replaces, so the replacement cannot read it",
                              quote(value.text));
            needs_.emplace_back([=, name = value.text](const Site& site) -> MaybeObjection {
                if (site[handle] == site.result || (isWhole && !site.has(handle)))
                    return patterns::no(site.result, "{} is no value before the result here", name);
                return {};
            });
        } else if (value.is(List)) {
            if (std::holds_alternative<std::vector<std::string>>(valueOf(value)))
                throw Mistake(value.place, "a constant is a list of numbers");
        } else {
            for (const Expression& part : value.parts) {
                if (value.is(Choice) && !part.is(Name))
                    throw Mistake(part.place, "in a replacement, “|” chooses among names");
                check(part, false, operators);
            }
        }
        for (const Setting& setting : value.attributes)
            checkSetting(setting.value);
    }

    void checkSetting(const Expression& value) {
        if (value.is(Expression::Kind::Choice))
            for (const Expression& alternative : value.parts)
                checkSetting(alternative);
        else if (!value.is(Expression::Kind::Name))
            std::ignore = valueOf(value);
        else if (!scope_->attribute(value))
            needs_.push_back(fitsAttribute(scope_->value(value).handle));
    }

    /// Gives no operand for an omitted input, or for a literal, whose type depends on the other inputs.
    Operand operandOf(const Expression& value, Rewrite& r) const {
        if (value.is(Expression::Kind::Call))
            return make(value, false, r);
        for (const Expression& alternative : value.is(Expression::Kind::Choice) ? value.parts : std::span(&value, 1))
            if (const ValueId id =
                    alternative.is(Expression::Kind::Name) ? r[scope_->value(alternative).handle] : ValueId()) {
                const auto& casts = scope_->rule().casts;
                return casts && casts->text == alternative.text ? r.cast(id, r.model[r.result].facts.type) : id;
            }
        return {};
    }

    Operand make(const Expression& call, bool needsBody, Rewrite& r) const {
        Node node = nodeNamed(call.text);
        node.opset = std::max(r.opset(), r.model.operatorOf(node).opset);
        for (const Setting& setting : call.attributes)
            if (std::optional<Attribute> attribute = attributeOf(setting.name, setting.value, node, r))
                node.attributes.push_back(std::move(*attribute));
        if (needsBody)
            attachDefinition(node, call, *scope_, r);
        else if (!isArithmetic(call))
            node.opset = lowestOpsetFor(node, call.parts.size());

        std::vector<Operand> inputs;
        for (const Expression& part : call.parts)
            inputs.push_back(operandOf(part, r));
        if (std::ranges::any_of(call.parts, &Expression::isLiteral)) {
            std::vector<Facts> facts(inputs.size());
            std::vector<const Facts*> known(inputs.size());
            for (const auto [input, own, pointer] : std::views::zip(inputs, facts, known))
                if (const auto* id = std::get_if<ValueId>(&input); !id || *id)
                    pointer = &(own = r.factsOf(input));
            for (std::size_t index = 0; index < inputs.size(); ++index)
                if (call.parts[index].isLiteral())
                    inputs[index] = r.constant(tensorOf(call.parts[index], typeForNumber(node, index, known)));
        }
        for (; isArithmetic(call) && inputs.size() > 2; inputs.erase(inputs.begin()))
            inputs[1] = r.makeNode(node, {inputs[0], inputs[1]});
        return r.makeNode(std::move(node), inputs);
    }

    std::optional<Attribute> attributeOf(const std::string& name, const Expression& value, const Node& node,
                                         const Site& site) const {
        if (value.is(Expression::Kind::Choice)) {
            for (const Expression& alternative : value.parts)
                if (std::optional<Attribute> attribute = attributeOf(name, alternative, node, site))
                    return attribute;
            return {};
        }
        if (!value.is(Expression::Kind::Name))
            return Attribute{name, valueOf(value)};
        if (const AttributePattern* bound = scope_->attribute(value))
            return site.attribute(*bound).transform([&](const Attribute& own) { return Attribute{name, own.value}; });
        const Pattern& handle = scope_->value(value).handle;
        if (!site.has(handle))
            return {};
        // A constant takes the attribute type that the operator wants, or else keeps its own.
        const TensorPtr tensor = site.facts(handle).tensor();
        const std::optional<Signature> signature =
            node.domain.empty() ? signatureOf(node.domain, node.op) : std::nullopt;
        const Attribute wanted{name, signature && signature->attributes.contains(name) ? signature->attributes.at(name)
                                                                                       : Attribute::Value()};
        const TensorPtr like = wanted.tensor() ? wanted.tensor() : tensor;
        const bool isOne = tensor->count() == 1 &&
                           (wanted.tensor() ? like->dims.empty()
                                            : handle->kind == PatternData::Kind::Scalar || like->dims.size() != 1);
        if (!isFloating(like->type))
            return Attribute{name, isOne ? Attribute::Value(tensor->integers().front()) : tensor->integers()};
        const std::vector<float> numbers(std::from_range, tensor->numbers());
        return Attribute{name, isOne ? Attribute::Value(numbers.front()) : numbers};
    }

    std::shared_ptr<const Scope> scope_;
    std::vector<Line> lines_;
    std::vector<Condition> needs_;
};

} // namespace

Fusion compile(Rule rule, const Vocabulary& vocabulary) {
    if (!vocabulary.kernels.empty()) {
        std::vector<std::string> known = vocabulary.kernels;
        known.append_range(vocabulary.operators.byName() | std::views::keys);
        checkOperatorCalls(rule, known);
    }
    const auto scope = std::make_shared<const Scope>(std::move(rule));
    const Rule& written = scope->rule();
    Fusion fusion{.name = written.name,
                  .phase = written.phase,
                  .rank = written.rank,
                  .formula = written.formula,
                  .assumes = written.assumes,
                  .pattern = *written.results.front().handle,
                  .throughCasts = written.casts.has_value(),
                  .hallmarks = scope->hallmarks(),
                  .text = written.text,
                  .isThreadSafe = true};
    for (const Expression& result : written.results | std::views::drop(1))
        fusion.companions.push_back(*result.handle);
    for (const Expression& condition : written.given)
        fusion.given.push_back(conditionOf(condition, *scope));
    for (const Expression& condition : written.where)
        fusion.where.push_back(conditionOf(condition, *scope));
    if (written.casts) {
        const Pattern& handle = scope->value(*written.casts).handle;
        fusion.where.push_back(patterns::ifMatched(handle, patterns::castsKeepPrecisionOf(handle)));
    }
    const Emitter emitter(scope, vocabulary.operators);
    fusion.where.append_range(scope->implied());
    fusion.where.append_range(emitter.needs());
    fusion.becomes = written.becomes.empty() ? emitter.becomes() : written.becomes;
    fusion.replacement = emitter;
    return fusion;
}

} // namespace fuselens::rules
