// Reduces a chain of constant scales and shifts to one gain and shift for each channel, and folds those into a layer.
#pragma once

#include "core/fuse/match/conditions.h"
#include "core/fuse/match/rewrite.h"

namespace fuselens::patterns {

/// The alternatives for one step: `x` times, over, plus or minus a constant, negated, or after a batch norm.
std::vector<Pattern> scalingSteps(const Pattern& x);
/// `x` after one to `limit` such steps.
Pattern scaledAndShifted(const Pattern& x, int limit);

struct Channels {
    std::size_t axis = 0;
    std::int64_t count = 1;
};

/// The map x · gain + shift, for each channel.
struct Scaling {
    std::vector<double> gains;
    std::vector<double> shifts;
    /// How many nodes compute it.
    int steps = 0;

    /// The combined effect of the matched nodes from `from` to `to`. `channels` are those of `from`; a Reshape on the
    /// way may move their axis.
    static std::expected<Scaling, Objection> between(const Site& site, const Pattern& from, const Pattern& to,
                                                     Channels channels);

    /// Makes a batch norm that scales and shifts the channels on axis 1 of `x` in this way.
    Operand asBatchNorm(Rewrite& r, const Pattern& x) const;

    bool hasGains() const { return std::ranges::count(gains, 1) < std::ssize(gains); }
    bool hasShifts() const { return std::ranges::count(shifts, 0) < std::ssize(shifts); }
};

/// A constant that broadcasts one number to each channel of a tensor of this rank.
Operand perChannel(Rewrite& r, const std::vector<double>& numbers, std::size_t axis, std::size_t rank);

/// The pattern of a Conv, ConvTranspose, Gemm or MatMul with constant weights.
struct Layer {
    Pattern x = value("x");
    Pattern weights = constant("weights");
    Pattern bias = constant("bias");
    Pattern conv = op("Conv", {x, weights, optional(bias)});
    Pattern convolution = oneOf({conv, op("ConvTranspose", {x, weights, optional(bias)})});
    Pattern matMul = op("MatMul", {x, weights});
    Pattern any = oneOf({convolution, op("Gemm", {x, weights, optional(bias)}), matMul});

    /// The weights and bias are readable floats that fit each other. The functions below rely on this condition.
    Condition isPlain(const Pattern& node) const;
    /// Objects if scaling would store large weights twice, since something else still reads the old ones.
    MaybeObjection copiesNoWeights(const Site& site, const Scaling& scaling) const;
    /// The channels of the layer's output.
    Channels channels(const Site& site, const Pattern& node) const;
    /// The bias for each channel, with a Gemm's `beta` applied.
    std::vector<double> biases(const Site& site, const Pattern& node) const;

    /// Objects if the scaled weights or the biases leave the range of their type. Each gain scales `run` weights.
    MaybeObjection staysInRange(const Site& site, const std::vector<double>& gains, std::int64_t run,
                                const std::vector<double>& biases) const;

    /// What the nodes from `node` to `end` do, if that can be folded into the weights and bias.
    std::expected<Scaling, Objection> scalingAfter(const Site& site, const Pattern& node, const Pattern& end) const;
    /// Makes the layer with the scaling folded in. For a shift, a MatMul becomes a Gemm, or else gets an Add.
    Operand withScaling(Rewrite& r, const Pattern& node, const Scaling& scaling) const;
};

} // namespace fuselens::patterns
