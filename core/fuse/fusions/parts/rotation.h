// The pattern of a rotary embedding as exporters write it out, with its conditions and its replacement.
#pragma once

#include "core/fuse/match/halves.h"
#include "core/fuse/match/rewrite.h"

namespace fuselens::patterns {

struct Rotation {
    Pattern x = value("x");
    Pattern cos = value("cos");
    Pattern sin = value("sin");
    Pattern first = partOf(x);
    Pattern second = partOf(x);

    /// The form x·cos + rotate_half(x)·sin, with tables as wide as x.
    Pattern negated = oneOf({op("Neg", {second}), second * -1.0});
    Pattern swapped = joined(negated, first);
    Pattern rotated = oneOf({swapped, opWith(trait::keepsOrder, {swapped})});
    Pattern wide = x * cos + rotated * sin;
    /// The form that rotates the two parts separately, with tables half as wide.
    Pattern narrow = joined(first * cos - second * sin, second* cos + first * sin);

    /// A Concat of the two, or of the two with a new last axis of 1, which interleaves them.
    static Pattern joined(const Pattern& a, const Pattern& b);

    std::vector<Condition> conditions() const;
    /// The fused operator on `whole`, which is x or starts with it.
    Operand make(Rewrite& r, const Pattern& whole) const;

private:
    const Pattern& join(const Site& site) const { return site.has(narrow) ? narrow : swapped; }
    Pairing pairing(const Site& site) const {
        return site.facts(join(site)).rank() == 5 ? Pairing::Neighbours : Pairing::Halves;
    }
    MaybeObjection pairsUp(const Site& site) const;
    std::expected<std::size_t, Objection> positionAxis(const Site& site) const;
    Operand halfRows(Rewrite& r, const Pattern& table) const;
    Operand positions(Rewrite& r, const Operand& input, const Shape& tokens) const;
};

/// Whether `front` is the start of the last axis of `whole`, `rest` the rest, and the site's result as large as both.
bool isFrontOf(const Site& site, ValueId front, ValueId whole, ValueId rest);

} // namespace fuselens::patterns
