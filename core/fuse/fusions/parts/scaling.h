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

    bool hasGains() const { return std::ranges::count(gains, 1) < std::ssize(gains); }
    bool hasShifts() const { return std::ranges::count(shifts, 0) < std::ssize(shifts); }
};

/// A constant that broadcasts one number to each channel of a tensor of this rank.
Operand perChannel(Rewrite& r, const std::vector<double>& numbers, std::size_t axis, std::size_t rank);

struct Layer {
    Pattern x = value("x");
    Pattern weights = constant("weights");
    Pattern bias = constant("bias");
    Pattern conv = op("Conv", {x, weights, optional(bias)});
    Pattern convolution = oneOf({conv, op("ConvTranspose", {x, weights, optional(bias)})});
    Pattern matMul = op("MatMul", {x, weights});
    Pattern any = oneOf({convolution, op("Gemm", {x, weights, optional(bias)}), matMul});

    /// Its weights and bias are floats that can be read, and fit each other. All below relies on that.
    Condition isPlain(const Pattern& node) const;
    /// Scaled weights would replace its own, and not be stored beside them.
    MaybeObjection copiesNoWeights(const Site& site, const Scaling& scaling) const;
    /// Those of its result.
    Channels channels(const Site& site, const Pattern& node) const;
    /// The bias for each of them, as it is added.
    std::vector<double> biases(const Site& site, const Pattern& node) const;

    /// The gains go with `run` weights each, in turn.
    MaybeObjection staysInRange(const Site& site, const std::vector<double>& gains, std::int64_t run,
                                const std::vector<double>& biases) const;

    /// What the nodes from `node` to `end` do, if its weights and bias can take that in.
    std::expected<Scaling, Objection> scalingAfter(const Site& site, const Pattern& node, const Pattern& end) const;
    /// The layer that does it too. A MatMul becomes a Gemm for a shift, or else gets an Add.
    Operand withScaling(Rewrite& r, const Pattern& node, const Scaling& scaling) const;
};

} // namespace fuselens::patterns
