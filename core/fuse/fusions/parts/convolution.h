// The attributes of a Conv in full, for fusions that write it in another form.
#pragma once

#include "core/fuse/match/conditions.h"
#include "core/fuse/match/rewrite.h"

namespace fuselens::patterns {

struct ConvSettings {
    // Each has one element for each spatial axis, and `pads` has two.
    Integers strides;
    Integers dilations;
    Integers pads;
    std::int64_t group = 1;

    /// Objects unless the ranks are known, and the padding is the same for all inputs.
    static std::expected<ConvSettings, Objection> of(const Site& site, const Pattern& conv);

    /// Makes a Conv with these settings, and with the name of `old`.
    Operand make(Rewrite& r, const Pattern& old, const std::vector<Operand>& inputs) const;
};

} // namespace fuselens::patterns
