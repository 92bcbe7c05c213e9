#include "core/fuse/match/conditions.h"

#include <algorithm>

namespace fuselens::patterns {
namespace {

Objection unknownShapeOf(const Site& site, const Pattern& x) {
    return unknown(site[x], "the shape of {} is not known", site.name(x));
}

/// Sizes that are not provably equal differ for certain only if both are numbers.
bool mayBeEqual(const Shape& a, const Shape& b) {
    return std::ranges::equal(a, b, [](const Dim& x, const Dim& y) { return x == y || !x.value() || !y.value(); });
}

} // namespace

Condition hasType(const Pattern& x, const std::vector<ElementType>& types) {
    return [=](const Site& site) -> MaybeObjection {
        if (!site.has(x) || std::ranges::contains(types, site.facts(x).type))
            return {};
        if (site.facts(x).type == ElementType::Unknown)
            return unknown(site[x], "the type of {} is not known", site.name(x));
        return no(site[x], "{} is {}, and must be {}", site.name(x), nameOf(site.facts(x).type),
                  joined(types, " or ", [](ElementType type) { return nameOf(type); }));
    };
}

Condition isFloat(const Pattern& x) {
    using enum ElementType;
    return hasType(x, {Float32, Float16, BFloat16, Float64});
}

Condition sameTypeAsResult(const std::vector<Pattern>& values) {
    return [=](const Site& site) -> MaybeObjection {
        for (const Pattern& value : values)
            if (MaybeObjection objection = hasType(value, {site.model[site.result].facts.type})(site))
                return objection;
        return {};
    };
}

Condition castsKeepPrecisionOf(const Pattern& x) {
    return [=](const Site& site) -> MaybeObjection {
        const ElementType own = site.facts(x).type;
        for (const NodeId id : site.visited) {
            const Node& node = site.model[id];
            const auto to = static_cast<ElementType>(node.integer("to", 0));
            if (node.is("Cast") && !site.model.isPassThrough(node) && to != own &&
                (!isFloating(to) || bitsOf(to) <= bitsOf(own)))
                return no(node.outputs[0], "{} rounds to {}, which is narrower than the {} of {}", site.name(id),
                          nameOf(to), nameOf(own), site.name(x));
        }
        return {};
    };
}

Condition hasRank(const Pattern& x, std::int64_t rank) {
    return [=](const Site& site) -> MaybeObjection {
        if (!site.has(x) || site.facts(x).rank() == rank)
            return {};
        if (!site.facts(x).shape)
            return unknownShapeOf(site, x);
        return no(site[x], "{} has rank {}, and must have rank {}", site.name(x), *site.facts(x).rank(), rank);
    };
}

Condition isNeverEmpty(const Pattern& x) {
    return [=](const Site& site) -> MaybeObjection {
        for (const auto [axis, size] : std::views::enumerate(site.shape(x)))
            if (!size.isAtLeast(1))
                return unknown(site[x], "axis {} of {} may be empty, which the fused operator does not take", axis,
                               site.name(x));
        return {};
    };
}

Condition sameShape(const Pattern& a, const Pattern& b) {
    return [=](const Site& site) -> MaybeObjection {
        if (!site.has(a) || !site.has(b))
            return {};
        const auto& shapeA = site.facts(a).shape;
        const auto& shapeB = site.facts(b).shape;
        if (!shapeA || !shapeB)
            return unknownShapeOf(site, shapeA ? b : a);
        if (shapeA == shapeB)
            return {};
        const bool open = mayBeEqual(*shapeA, *shapeB);
        return Objection{say("{} is {} and {} is {}, and they must {} the same", site.name(a), shapeText(*shapeA),
                             site.name(b), shapeText(*shapeB), open ? "provably be" : "be"),
                         site[a], open};
    };
}

Condition spansLastAxisOf(const Pattern& vector, const Pattern& x) {
    return [=](const Site& site) -> MaybeObjection {
        if (!site.has(vector))
            return {};
        const auto& length = site.facts(vector).shape;
        const auto& shape = site.facts(x).shape;
        if (!length || !shape || shape->empty())
            return unknownShapeOf(site, length ? x : vector);
        const Shape wanted{shape->back()};
        if (length == wanted)
            return {};
        const bool open = mayBeEqual(*length, wanted);
        return Objection{say("{} has the shape [{}], and must have one element for each of the {} in the last "
                             "axis of {}",
                             site.name(vector), shapeText(*length), shapeText(wanted), site.name(x)),
                         site[open ? x : vector], open};
    };
}

MaybeObjection followsFromSizes(const Model& model, ValueId shape) {
    const auto isOpen = [&](ValueId id) {
        return id &&
               !(model[id].facts.elements && std::ranges::all_of(*model[id].facts.elements, &Dim::followsFromSizes));
    };
    if (!isOpen(shape))
        return {};
    const ValueId source =
        chainBehind(model, shape, 17, [&](const Node& node) {
            const auto open = std::ranges::find_if(node.inputs, isOpen);
            return open != node.inputs.end() && isShapeType(model[*open].facts.type) ? *open : ValueId();
        }).back();
    if (model[source].stored && !model[source].isStoredConstant())
        return no(source, "the shape depends on {}, a model input with a default, which a caller may override",
                  Sentence::name(model[source].name));
    return unknown(source, "the shape depends on {}, which is known only at run time",
                   Sentence::name(model[source].name));
}

Condition isConstant(const Pattern& x) {
    return [=](const Site& site) -> MaybeObjection {
        if (!site.has(x) || site.facts(x).constant || site.facts(x).integers())
            return {};
        if (site.model[site[x]].stored)
            return no(site[x], "{} is a model input with a default, so a caller may override it", site.name(x));
        return no(site[x], "{} is known only at run time, and must be a constant", site.name(x));
    };
}

Condition isNumber(const Pattern& x, bool (*test)(double), const std::string& wanted) {
    return [=](const Site& site) -> MaybeObjection {
        if (MaybeObjection objection = isConstant(x)(site); objection || !site.has(x))
            return objection;
        const auto number = site.facts(x).number();
        if (!number || site.facts(x).rank() > 1)
            return no(site[x], "the {} {} is {}, and must be one number", x->name, site.name(x), site.facts(x).text());
        if (!test(*number))
            return no(site[x], "the {} {} is {:.6g}, and must be {}", x->name, site.name(x), *number, wanted);
        return {};
    };
}

MaybeObjection isReadOnlyHere(const Site& site, ValueId inner, bool exceptForShape) {
    const Value& value = site.model[inner];
    if (value.outputCount > 0)
        return no(inner, "{} is also an output, so it would be computed twice", site.name(inner));
    for (const Use use : site.model.usesOf(inner)) {
        const Node& reader = site.model[use.node];
        const bool excused = exceptForShape && (reader.is("Shape") || reader.is("Size"));
        if (!excused && !std::ranges::contains(site.visited, use.node))
            return no(inner, "{} is also read by {}, so it would be computed twice", site.name(inner),
                      site.name(use.node));
    }
    return {};
}

Condition isReadOnlyHere(const Pattern& inner, bool exceptForShape) {
    return [=](const Site& site) {
        return site.has(inner) ? isReadOnlyHere(site, site[inner], exceptForShape) : MaybeObjection();
    };
}

Condition givesNothingElse(const Pattern& x, std::size_t kept) {
    return [=](const Site& site) -> MaybeObjection {
        if (site.has(x))
            for (const ValueId output : site.node(x).outputs)
                if (output && output != site[x] && output != site.node(x).output(kept) && site.model.isRead(output))
                    return no(output, "{} also gives {}, which the fused operator does not", site.nodeName(x),
                              site.name(output));
        return {};
    };
}

Condition allOf(std::vector<Condition> conditions) {
    return [conditions = std::move(conditions)](const Site& site) -> MaybeObjection {
        for (const Condition& condition : conditions)
            if (MaybeObjection objection = condition(site))
                return objection;
        return {};
    };
}

Condition ifMatched(const Pattern& handle, const Condition& condition) {
    return [=](const Site& site) { return site.has(handle) ? condition(site) : MaybeObjection(); };
}

Condition isReadable(const Pattern& x) {
    return [=](const Site& site) -> MaybeObjection {
        if (!site.has(x) || (site.facts(x).constant && site.facts(x).constant->isReadable()))
            return {};
        return no(site[x], "the {} {} cannot be read", x->name, site.name(x));
    };
}

Condition isConstantVectorFor(const Pattern& vector, const Pattern& x) {
    return allOf({isConstant(vector), spansLastAxisOf(vector, x)});
}

bool isTanhGelu(const Node& node) {
    const auto* approximate = node.find<std::string>("approximate");
    return node.op == "FastGelu" || (approximate && *approximate == "tanh");
}

} // namespace fuselens::patterns
