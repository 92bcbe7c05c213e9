// Constant scales and shifts in a row, as one gain and one shift for each channel.
#pragma once

#include "core/fuse/match/conditions.h"
#include "core/fuse/match/rewrite.h"

namespace fuselens::patterns {

/// `x` times, over, plus or minus a constant, negated, or after a batch norm.
std::vector<Pattern> scalingSteps(const Pattern& x);
/// `x` after one to `limit` of those.
Pattern scaledAndShifted(const Pattern& x, int limit);

struct Channels {
    std::size_t axis = 0;
    std::int64_t count = 1;
};

struct Scaling {
    std::vector<double> gains;
    std::vector<double> shifts;
    /// How many nodes compute it.
    int steps = 0;

    /// What the matched nodes from `from` to `to` come to. They may also reshape around the channels, which are those
    /// of `from`.
    static std::expected<Scaling, Objection> between(const Site& site, const Pattern& from, const Pattern& to,
                                                     Channels channels);

    bool hasGains() const;
    bool hasShifts() const;
};

/// A constant that broadcasts one number to each channel of a tensor of this rank.
Operand perChannel(Rewrite& r, const std::vector<double>& numbers, std::size_t axis, std::size_t rank);

} // namespace fuselens::patterns
