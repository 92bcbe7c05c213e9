#include "core/match/misfit.h"

#include "core/base/text.h"

#include <algorithm>
#include <cmath>
#include <format>

namespace fuselens {
namespace {

using Kind = PatternData::Kind;

bool isNumber(const Pattern& literal, double number, ElementType type) {
    const double tolerance = literal->isIrrational ? std::max(1e-4, roundingOf(type)) : 0;
    return std::abs(number - literal->number) <= tolerance * std::abs(literal->number);
}

/// Whether another input of the reader is known to have at least the rank of the one at `use`.
bool keepsRank(const Model& model, Use use, std::int64_t rank) {
    const auto& inputs = model[use.node].inputs;
    for (std::size_t i = 0; i < inputs.size(); ++i)
        if (i != use.input && inputs[i] && model[inputs[i]].facts.rank() >= rank)
            return true;
    return rank == 0;
}

/// The pattern as a formula, in the model's names as far as they are bound.
std::string describe(const Pattern& pattern, const Site& site, int depth) {
    if (site.has(pattern) && pattern->kind != Kind::Literal)
        return site.name(pattern);
    if (pattern->kind == Kind::Literal)
        return std::format("{:.5g}", pattern->number);
    if (pattern->kind == Kind::OneOf || pattern->kind == Kind::Guard)
        return describe(pattern->parts.front(), site, depth);
    if (pattern->kind != Kind::Operator)
        return pattern->name;
    if (depth == 0)
        return pattern->name + "(…)";
    const auto isRequired = [](const Pattern& part) {
        return part->kind != Kind::OneOf || part->parts.back()->kind != Kind::Absent;
    };
    const auto required = pattern->parts | std::views::filter(isRequired) | std::ranges::to<std::vector>();
    return pattern->name + "(" +
           joined(required, ", ", [&](const Pattern& p) { return describe(p, site, depth - 1); }) + ")";
}

std::string roleOf(const Node& reader, std::uint32_t input) {
    if (input == 1 && (reader.is("Pow") || reader.is("Div")))
        return reader.is("Pow") ? "exponent" : "divisor";
    if (reader.is("Mul") || reader.is("Add"))
        return reader.is("Mul") ? "factor" : "addend";
    return "operand";
}

} // namespace

std::optional<Misfit::Kind> leafMisfit(const Model& model, const Pattern& pattern, ValueId value, Use use) {
    if (pattern->kind == Kind::Value || pattern->kind == Kind::Computed)
        return {};
    const bool isOverridable = model[value].kind == Value::Kind::Input && model[value].stored;
    const Facts fromDefault = isOverridable ? Facts::of(model[value].stored) : Facts();
    const Facts& facts = isOverridable ? fromDefault : model[value].facts;
    if (!facts.constant && !facts.integers())
        return Misfit::Kind::NotConstant;
    if (pattern->kind != Kind::Constant) {
        const auto number = facts.number();
        if (!number)
            return Misfit::Kind::NotScalar;
        if (pattern->kind == Kind::Literal && !isNumber(pattern, *number, facts.type))
            return Misfit::Kind::OtherNumber;
        if (!keepsRank(model, use, *facts.rank()))
            return Misfit::Kind::RaisesRank;
    }
    return isOverridable ? std::optional(Misfit::Kind::Overridable) : std::nullopt;
}

Objection explain(const Misfit& misfit, const Site& site) {
    const Model& model = site.model;
    const Value& value = model[misfit.value];
    const std::string name = quote(value.name);
    const std::string reader = site.name(misfit.use.node);
    const std::string role = std::format("the {} of {}", roleOf(model[misfit.use.node], misfit.use.input), reader);
    const auto reason = [&] -> std::string {
        switch (misfit.kind) {
        case Misfit::Kind::OtherOperator:
        case Misfit::Kind::OtherValue:
            return std::format("{} reads {}, and must read {}", reader, name, describe(*misfit.pattern, site, 1));
        case Misfit::Kind::NotConstant:
            return std::format("{} is known only at run time, and must be a constant", role);
        case Misfit::Kind::NotScalar:
            return std::format("{} is {}, and must be one readable number", role, value.facts.text());
        case Misfit::Kind::OtherNumber:
            return std::format("{} is {:.6g}, and must be {:.6g}", role,
                               *(value.stored ? Facts::of(value.stored) : value.facts).number(),
                               (*misfit.pattern)->number);
        case Misfit::Kind::ExtraInput:
            return std::format("{} also reads {}, for which the fused operator has no input", reader, name);
        case Misfit::Kind::RaisesRank:
            return std::format("{} is {}, which may raise the rank of the result", role, value.facts.text());
        case Misfit::Kind::Overridable:
            break;
        }
        return std::format("{} is a model input with a default, so a caller may override it", name);
    };
    return {reason(), misfit.value};
}

} // namespace fuselens
