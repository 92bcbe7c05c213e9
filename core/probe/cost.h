// What a model costs, from its shapes alone.
#pragma once

#include "core/run/samples/sizes.h"

namespace fuselens {

/// With all that follows from these sizes of its inputs. Throws Error if it has no such dimension.
Model withSizes(const Model& model, const Sizes& sizes);

/// A multiply-add counts as two, any other arithmetic as one for each element, and moving data as nothing. A body
/// counts once. It is an unknown size if a shape is not known.
Dim flopsOf(const Model& model, NodeId node);
Dim flopsOf(const Model& model);

/// The most bytes of inputs and results that are needed at once, in the order of the file. Where sizes are open, that
/// is at the node where it is most for sizes of 128.
Dim peakBytesOf(const Model& model);

/// "22.3 G".
std::string magnitudeText(double number);

} // namespace fuselens
