// Cuts some nodes out of a model, as a model of their own.
#pragma once

#include "core/model/graph/model.h"

namespace fuselens {

/// A runnable model of some nodes of one graph, with their names, weights and the shape arithmetic that they read.
/// Other values that they read become its inputs, and results that are read elsewhere its outputs. Throws Error.
Model submodel(const Model& model, const std::vector<NodeId>& nodes);

/// The values that `nodes` read but do not produce, in the order of their first use.
std::vector<ValueId> boundaryOf(const Model& model, const std::vector<NodeId>& nodes);

/// A model of only `nodes`, which must have no bodies and be in topological order. Its inputs are "in0", "in1"… and its
/// outputs "out0", "out1"…; the rest of the boundary must be constant. An output may be on the boundary too. The
/// model's names are dropped, so parts of equal structure serialise to equal bytes.
Model anonymousSubmodel(const Model& model, const std::vector<NodeId>& nodes, const std::vector<ValueId>& inputs,
                        const std::vector<ValueId>& outputs);

} // namespace fuselens
