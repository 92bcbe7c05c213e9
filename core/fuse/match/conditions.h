// Conditions that several fusions share. A condition on a handle that is not bound holds.
#pragma once

#include "core/fuse/match/site.h"

#include <expected>

namespace fuselens::patterns {

template <typename... Parts>
Objection no(ValueId value, SentenceFormat<Parts...> reason, const Parts&... parts) {
    return {say<Parts...>(reason, parts...), value};
}

template <typename... Parts>
Objection unknown(ValueId value, SentenceFormat<Parts...> reason, const Parts&... parts) {
    return {say<Parts...>(reason, parts...), value, true};
}

/// A condition that holds where `function` returns no Objection. The replacement can then call it for its result.
template <typename Function>
Condition succeeds(const Function& function) {
    return [=](const Site& site) -> MaybeObjection {
        const auto outcome = function(site);
        return outcome ? MaybeObjection() : outcome.error();
    };
}

/// `pattern`, where `function` gives a value. Unlike a condition, this explains nothing and can steer `oneOf`.
template <typename Function>
Pattern wherePossible(const Pattern& pattern, const Function& function) {
    return suchThat(pattern, [=](const Site& site, ValueId) { return function(site).has_value(); });
}

Condition allOf(std::vector<Condition> conditions);
/// `condition`, but only where `handle` is bound.
Condition ifMatched(const Pattern& handle, const Condition& condition);

Condition hasType(const Pattern& x, const std::vector<ElementType>& types);
Condition isFloat(const Pattern& x);
/// The values and the pattern's result have one type.
Condition sameTypeAsResult(const std::vector<Pattern>& values);
/// Every Cast in the match is to the type of `x` or a wider floating one.
Condition castsKeepPrecisionOf(const Pattern& x);

Condition hasRank(const Pattern& x, std::int64_t rank);
/// `x`, whose rank must be known, provably has at least one element.
Condition isNeverEmpty(const Pattern& x);
Condition sameShape(const Pattern& a, const Pattern& b);
/// `vector` has rank 1 and the length of the last axis of `x`.
Condition spansLastAxisOf(const Pattern& vector, const Pattern& x);

/// Objects, naming the source, if a shape tensor depends on more than constants and tensor sizes.
MaybeObjection followsFromSizes(const Model& model, ValueId shape);

Condition isConstant(const Pattern& x);
/// `x` is a constant whose data can be read, which fails if its external file is missing.
Condition isReadable(const Pattern& x);
/// Both `isConstant` and `spansLastAxisOf`.
Condition isConstantVectorFor(const Pattern& vector, const Pattern& x);
/// `x` is a constant of one element and rank 0 or 1 that passes `test`. `wanted` ends the sentence "and must be …".
Condition isNumber(const Pattern& x, bool (*test)(double), const std::string& wanted);
/// Nothing but the match reads `inner`, so that fusing removes it. Shape and Size nodes may be excused.
Condition isReadOnlyHere(const Pattern& inner, bool exceptForShape = false);
MaybeObjection isReadOnlyHere(const Site& site, ValueId inner, bool exceptForShape);
/// No other output of the node that gives `x` is read, unless it is the one with the index `kept`.
Condition givesNothingElse(const Pattern& x, std::size_t kept = 0);

/// Whether a node that `geluOf` has matched is the tanh form.
bool isTanhGelu(const Node& node);

} // namespace fuselens::patterns
