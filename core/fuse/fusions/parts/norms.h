// The patterns, conditions and replacements that the fusions of normalisations share.
#pragma once

#include "core/fuse/match/conditions.h"
#include "core/fuse/match/rewrite.h"

namespace fuselens::patterns {

/// The mean and variance of `x`, with the parts that fusions refer to.
struct Moments {
    Pattern x = value("x");
    Pattern average = mean(x);
    /// JAX's means drop the axes that they reduce, and a Reshape puts those back where they are needed.
    Pattern restoredAverage = opWith(trait::keepsOrder, {average});
    Pattern centre = oneOf({average, restoredAverage});
    Pattern variance = mean(square(x - centre));
    /// Flax computes the variance as mean(x²) − mean(x)², and clamps that at 0 against rounding.
    Pattern meanOfSquares = mean(square(x));
    Pattern difference = meanOfSquares - square(average);
    Pattern epsilon = scalar("epsilon");
    Pattern spread = oneOf({variance, difference, op("Max", {difference, 0.0}), op("Relu", {difference})});
    Pattern restoredSpread = opWith(trait::keepsOrder, {spread});
    Pattern plusEpsilon = oneOf({spread, restoredSpread}) + epsilon;
};

/// x / √square · scale, in any grouping. The scale may be missing.
Pattern dividedByRoot(const Pattern& x, const Pattern& square, const Pattern& scale);
/// d / √(mean(d²) + ε) · scale + bias with d = x − mean(x). Scale and bias may each be missing.
Pattern standardized(const Moments& moments, const Pattern& scale, const Pattern& bias);

/// `x` and the weights have one type that the norm kernels compute accurately, and no Cast lowers the precision.
Condition hasNormTypes(const Pattern& x, const Pattern& scale, const Pattern& bias);

/// The means keep their dimensions and reduce the same constant axes.
Condition reduceAlike(const Pattern& x, const std::vector<Pattern>& means);
/// The same for all means of the moments, which may also drop their dimensions if those are put back.
Condition reduceAlike(const Moments& moments);
/// The axes of a mean that `reduceAlike` has accepted: sorted, and counted from the end.
Integers reducedAxes(const Site& site, const Pattern& x, const Pattern& mean);
Condition reducesTrailingAxes(const Pattern& x, const Pattern& mean);
Condition reducesAxis(const Pattern& x, const Pattern& mean, std::int64_t axis);

/// `weights` broadcast to `x` without widening it.
Condition fitsNorm(const Pattern& weights, const Pattern& x, const Pattern& mean);
/// `weights` vary only along axis 1 of `x`, whose rank must be known, as C×1×1 and 1×C×1×1 do at rank 4.
Condition isPerChannel(const Pattern& weights, const Pattern& x);
/// There is a scale, or the sizes are known for a scale of all ones.
Condition hasOrImpliesScale(const Pattern& scale, const Pattern& x, const Pattern& mean);
Operand scaleOrOnes(Rewrite& r, const Pattern& scale, const Pattern& x, const Pattern& mean);
/// Weights as a vector, or nothing if there are none.
Operand flattened(Rewrite& r, const Pattern& weights);
/// No normalised axis can be empty, which the kernels refuse. The shape of the scale may prove that.
Condition normalizesSomething(const Pattern& scale, const Pattern& x, const Pattern& mean);

/// A norm node works on the last axis of `x` alone.
Condition normalizesLastAxis(const Pattern& norm, const Pattern& x);
/// The epsilon of a norm node, as an attribute for the one that replaces it.
Attribute epsilonOf(const Node& norm);

/// The conditions for a LayerNormalization over the last axes, and the replacement that makes one.
std::vector<Condition> layerNormConditions(const Moments& moments, const Pattern& scale, const Pattern& bias);
Operand emitLayerNorm(Rewrite& r, const Moments& moments, const Pattern& scale, const Pattern& bias);

/// Whether removing the producer of `value` would let ONNX Runtime fuse an Add and a LayerNormalization wrongly.
bool preventsWrongSkipNorm(const Model& model, ValueId value);

} // namespace fuselens::patterns
