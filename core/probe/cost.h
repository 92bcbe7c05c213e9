// These functions estimate a model's arithmetic and memory from its shapes alone, without running it.
#pragma once

#include "core/run/samples/sizes.h"

namespace fuselens {

/// The model with these input sizes fixed and its shapes inferred again. Throws Error for an unknown dimension.
Model withSizes(const Model& model, const Sizes& sizes);

/// A multiply-add counts as two operations, other arithmetic as one for each element, and moving data or computing
/// masks and indexes as none. Each body counts once. The result is an unknown size if a shape is not known.
Dim flopsOf(const Model& model, NodeId node);
Dim flopsOf(const Model& model);

/// The most bytes of inputs and results that are live at once, with the nodes in file order. If sizes are dynamic, this
/// is the formula for the node at which the peak lies when they are all 128.
Dim peakBytesOf(const Model& model);

/// For example, "22.3 G".
std::string magnitudeText(double number);

} // namespace fuselens
