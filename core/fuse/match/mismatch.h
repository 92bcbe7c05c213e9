// The ways in which a value can fail to fit a pattern, and the sentence that explains each to the user.
#pragma once

#include "core/fuse/match/site.h"

namespace fuselens {

/// One place where the graph is not what a pattern asks for.
struct Mismatch {
    /// From the furthest off to the closest.
    enum class Kind {
        OtherOperator,
        OtherValue,
        NotConstant,
        NotScalar,
        OtherNumber,
        OtherAttribute,
        ExtraInput,
        RaisesRank,
        Overridable
    };

    Kind kind;
    const Pattern* pattern;
    ValueId value;
    Use use;
};

/// How `value`, read at `use`, fails a leaf of a pattern, such as a constant. Nothing if it fits.
std::optional<Mismatch::Kind> leafMismatch(const Model& model, const Pattern& pattern, ValueId value, Use use);

/// The first of the pattern's attributes that the node does not fit, or null.
const AttributePattern* mismatchedAttribute(const Site& site, const Pattern& pattern, const Node& node);

Objection explain(const Mismatch& mismatch, const Site& site);

} // namespace fuselens
