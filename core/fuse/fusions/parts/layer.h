// A Conv, ConvTranspose, Gemm or MatMul with constant weights, and how a scale and a shift go into those.
#pragma once

#include "core/fuse/fusions/parts/scaling.h"

namespace fuselens::patterns {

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
    MaybeObjection ownsWeights(const Site& site) const;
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
