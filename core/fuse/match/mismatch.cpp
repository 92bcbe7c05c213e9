#include "core/fuse/match/mismatch.h"

#include <algorithm>
#include <cmath>

namespace fuselens {
namespace {

using Kind = PatternData::Kind;

bool equalsLiteral(const Pattern& literal, double number, ElementType type) {
    const double rounding = literal->isRounded ? 0.999 * unitRoundoffOf(type) : 0;
    const double tolerance = literal->isIrrational ? std::max(1e-4, unitRoundoffOf(type)) : rounding;
    return std::isinf(literal->number) ? number == literal->number
                                       : std::abs(number - literal->number) <= tolerance * std::abs(literal->number);
}

/// Whether another input of the reader is known to have at least the rank of the one at `use`.
bool othersHaveRank(const Model& model, Use use, std::int64_t rank) {
    const auto& inputs = model[use.node].inputs;
    for (std::size_t i = 0; i < inputs.size(); ++i)
        if (i != use.input && inputs[i] && model[inputs[i]].facts.rank() >= rank)
            return true;
    return rank == 0;
}

/// The pattern as a formula, in the model's names as far as they are bound.
Sentence formulaOf(const Pattern& pattern, const Site& site, int depth) {
    if (site.has(pattern) && pattern->kind != Kind::Literal)
        return site.name(pattern);
    if (pattern->kind == Kind::Literal)
        return say("{:.5g}", pattern->number);
    if (pattern->kind > Kind::Operator)
        return formulaOf(pattern->parts.front(), site, depth);
    if (pattern->kind != Kind::Operator)
        return Sentence::plain(pattern->name);
    const std::string name = pattern->name.empty() ? "view" : pattern->name;
    if (depth == 0)
        return say("{}(…)", name);
    std::vector<std::string> required;
    for (const Pattern& part : pattern->parts)
        if (part->kind != Kind::OneOf || part->parts.back()->kind != Kind::Absent)
            required.push_back(formulaOf(part, site, depth - 1).text);
    return say("{}({})", name, Sentence::detail(joined(required, ", ")));
}

/// What the attribute must be: the value in the pattern, or else the value that an earlier node has bound.
std::optional<Attribute> wantedOf(const Site& site, const AttributePattern& handle) {
    return handle.data->wanted ? Attribute{handle.data->name, *handle.data->wanted} : site.attribute(handle);
}

Sentence explainAttribute(const Mismatch& mismatch, const Site& site) {
    const Node& node = site.model[mismatch.use.node];
    const AttributePattern& handle = *mismatchedAttribute(site, *mismatch.pattern, node);
    const auto own = handle.of(node);
    if (!own)
        return say("{} has no {}", site.name(mismatch.use.node), handle.data->name);
    return say("the {} of {} is {}, and must be {}", own->name, site.name(mismatch.use.node), own->text(),
               wantedOf(site, handle).value().text());
}

std::string roleOfInput(const Node& reader, std::uint32_t input) {
    if (input == 1 && (reader.is("Pow") || reader.is("Div")))
        return reader.is("Pow") ? "exponent" : "divisor";
    if (reader.is("Mul") || reader.is("Add"))
        return reader.is("Mul") ? "factor" : "addend";
    return "operand";
}

} // namespace

std::optional<Mismatch::Kind> leafMismatch(const Model& model, const Pattern& pattern, ValueId value, Use use) {
    if (pattern->kind == Kind::Value || pattern->kind == Kind::Computed)
        return {};
    const bool isOverridable = model[value].kind == Value::Kind::Input && model[value].stored;
    const Facts fromDefault = isOverridable ? Facts::of(model[value].stored) : Facts();
    const Facts& facts = isOverridable ? fromDefault : model[value].facts;
    if (!facts.constant && !facts.integers())
        return Mismatch::Kind::NotConstant;
    if (pattern->kind != Kind::Constant) {
        const auto number = facts.number();
        if (!number)
            return Mismatch::Kind::NotScalar;
        if (pattern->kind == Kind::Literal && !equalsLiteral(pattern, *number, facts.type))
            return Mismatch::Kind::OtherNumber;
        if (!othersHaveRank(model, use, *facts.rank()))
            return Mismatch::Kind::RaisesRank;
    }
    return isOverridable ? std::optional(Mismatch::Kind::Overridable) : std::nullopt;
}

const AttributePattern* mismatchedAttribute(const Site& site, const Pattern& pattern, const Node& node) {
    for (const AttributePattern& handle : pattern->attributes) {
        const auto own = handle.of(node);
        if (!own && handle.data->isOptional)
            continue;
        const auto wanted = wantedOf(site, handle);
        if (!own || (wanted && wanted->value != own->value))
            return &handle;
    }
    return nullptr;
}

Objection explain(const Mismatch& mismatch, const Site& site) {
    const Model& model = site.model;
    const Value& value = model[mismatch.value];
    const Sentence name = site.name(mismatch.value);
    const Sentence reader = site.name(mismatch.use.node);
    const Sentence role = say("the {} of {}", roleOfInput(model[mismatch.use.node], mismatch.use.input), reader);
    const auto reason = [&] -> Sentence {
        switch (mismatch.kind) {
        case Mismatch::Kind::OtherOperator:
        case Mismatch::Kind::OtherValue:
            return say("{} reads {}, and must read {}", reader, name, formulaOf(*mismatch.pattern, site, 1));
        case Mismatch::Kind::NotConstant:
            return say("{} is known only at run time, and must be a constant", role);
        case Mismatch::Kind::NotScalar:
            return say("{} is {}, and must be one readable number", role, value.facts.text());
        case Mismatch::Kind::OtherNumber:
            return say("{} is {:.6g}, and must be {:.6g}", role,
                       *(value.stored ? Facts::of(value.stored) : value.facts).number(), (*mismatch.pattern)->number);
        case Mismatch::Kind::OtherAttribute:
            return explainAttribute(mismatch, site);
        case Mismatch::Kind::ExtraInput:
            return say("{} also reads {}, for which the fused operator has no input", reader, name);
        case Mismatch::Kind::RaisesRank:
            return say("{} is {}, which may raise the rank of the result", role, value.facts.text());
        case Mismatch::Kind::Overridable:
            break;
        }
        return say("{} is a model input with a default, so a caller may override it", name);
    };
    return {reason(), mismatch.value};
}

} // namespace fuselens
